import hashlib
import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from zipfile import ZipFile

import pytest
from sklearn.datasets import _openml

from svrbench import InputError
from svrbench_datasets.catalogue import CATALOGUE, Published
from tables import as_text, assert_is_the_sample, combination_of

CONTENT = as_text().encode()
SHAPES = {
    "abalone": (4177, 8),
    "airfoil": (1503, 5),
    "auto-mpg": (398, 7),
    "bike-day": (731, 5),
    "bike-hour": (17379, 12),
    "casp": (45730, 9),
    "concrete": (1030, 8),
    "energy": (768, 8),
    "power-plant": (9568, 4),
    "seoul-bike": (8760, 13),
    "wine-red": (1599, 11),
    "wine-white": (4898, 11),
}


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """The address of a server on loopback for the folder `site`, with `cache` as the cache."""
    Path("site").mkdir()
    monkeypatch.setenv("SVRBENCH_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def shops(address, inside=None):
    class Shops(Published):
        name, url, member, target = "shops", address, inside, "price"
        files = {"shops.csv": hashlib.sha256(CONTENT).hexdigest()}  # noqa: RUF012

    return Shops


@pytest.mark.parametrize("member", [None, "folder/t.csv"])
def test_a_file_is_downloaded_once(publisher, member):
    with ZipFile("site/t.zip", "w") as archive:
        archive.writestr("folder/t.csv", CONTENT)
    Path("site/t.csv").write_bytes(CONTENT)
    plugin = shops(f"{publisher}/t.{'zip' if member else 'csv'}", member)
    assert_is_the_sample(combination_of(plugin).source.table)
    for path in Path("site").iterdir():
        path.unlink()
    assert_is_the_sample(combination_of(plugin).source.table)
    assert [path.name for path in Path("cache").iterdir()] == ["shops.csv"]


@pytest.mark.parametrize("served", [None, b"another file"])
def test_a_failed_download_says_which_file_to_put_where(publisher, served):
    if served:
        Path("site/t.csv").write_bytes(served)
    with pytest.raises(
        InputError, match=rf"Get {publisher}/t\.csv .* save it as .*cache.shops\.csv"
    ):
        shops(f"{publisher}/t.csv")().load()
    assert not list(Path("cache").iterdir())


def test_a_changed_file_in_the_cache_is_neither_used_nor_overwritten(publisher):
    Path("cache").mkdir()
    Path("cache/shops.csv").write_text("mine")
    with pytest.raises(InputError, match="checksum differs"):
        shops(f"{publisher}/t.csv")().load()
    assert Path("cache/shops.csv").read_text() == "mine"


@pytest.mark.parametrize("plugin", CATALOGUE, ids=lambda plugin: plugin.name)
def test_each_set_has_its_rows_and_features(plugin, public_file, monkeypatch):
    monkeypatch.setenv("SVRBENCH_DATA", str(public_file(list(plugin.files)[-1]).parent))
    table = combination_of([plugin.name]).source.table
    assert (len(table.y), len(table.features)) == SHAPES[plugin.name]
    if plugin.name == "bike-day":
        assert table.features == ("season", "weathersit", "temp", "hum", "windspeed")


@pytest.mark.parametrize(
    ("form", "rows"),
    [("ARFF", b"1,2\n3,4\n5,7\n"), ("Sparse_ARFF", b"{0 1,1 2}\n{1 4}\n{0 5,1 7}\n")],
)
def test_openml_through_scikit_learn(publisher, monkeypatch, form, rows):
    arff = b"@relation r\n@attribute a numeric\n@attribute y numeric\n@data\n" + rows
    flags = {
        "data_type": "numeric",
        "is_ignore": "false",
        "is_row_identifier": "false",
        "number_of_missing_values": "0",
    }
    description = {
        "id": "7",
        "name": "r",
        "version": "1",
        "format": form,
        "status": "active",
        "file_id": "7",
        "url": f"{publisher}/7.arff",
        "md5_checksum": hashlib.md5(arff).hexdigest(),
        "description": "",
    }
    features = [
        {"index": str(i), "name": n, "is_target": str(n == "y").lower(), **flags}
        for i, n in enumerate("ay")
    ]
    answers = {
        "_DATA_INFO": {"data_set_description": description},
        "_DATA_FEATURES": {"data_features": {"feature": features}},
        "_DATA_QUALITIES": {"data_qualities": {"quality": []}},
    }
    for name, answer in answers.items():
        Path(f"site/{name}7").write_text(json.dumps(answer))
        monkeypatch.setattr(_openml, name, f"{publisher}/{name}{{}}")
    Path("site/7.arff").write_bytes(arff)

    name = "a" if form == "ARFF" else "0"  # a sparse matrix has no names
    table = combination_of(["openml:7"]).source.table
    assert (table.name, table.features, list(table.y)) == ("openml:7", (name,), [2, 4, 7])
    with pytest.raises(InputError, match="Get its ARFF file"):
        combination_of(["openml:8"])

"""Large or odd files are read, or refused, by a process that may have no more than 2 GB."""

import gzip
import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import svrbench

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")

TABLE = b"a,y\n1,2\n2,5\n3,4\n"
PLAN = "sweep --target y --model l1 --kernel rbf --backend native --dry-run --data"
# It reports its own peak, since that of a child is never below its parent's.
CAPPED = """
import atexit, re, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: open("peak", "w").write(re.search(r"VmHWM:\\s*(\\d+)", status())[1]))
from svrbench.cli import main
main(sys.argv[1:])
"""


def capped(line):
    """The command's result, and its peak memory in megabytes."""
    threads = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"], "2")
    command = [sys.executable, "-c", CAPPED, *line.split()]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads)
    assert "Traceback" not in result.stderr
    assert result.returncode in (0, 2), result.stderr
    return result, int(Path("peak").read_text()) / 1000


def sheet():
    book = openpyxl.Workbook()
    for row in ["a", "y"], [1, 2], [2, 5], [3, 4]:
        book.active.append(row)
    return book


def replace_member(path, name, parts):
    old = zipfile.ZipFile(shutil.move(path, "before.zip"))
    with old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for other in set(old.namelist()) - {name}:
            new.writestr(other, old.read(other))
        with new.open(name, "w", force_zip64=True) as member:
            member.writelines(parts(old.read(name)))


def test_a_workbook_that_unpacks_beyond_the_limit_is_refused():
    def swollen(xml):
        start, end = xml.split(b"</sheetData>")
        rows = b"<row><c><v>1</v></c><c><v>2</v></c></row>" * 100_000
        return [start, *[rows] * 530, b"</sheetData>", end]

    sheet().save("t.xlsx")
    replace_member("t.xlsx", "xl/worksheets/sheet1.xml", swollen)
    result, peak = capped(f"{PLAN} t.xlsx")
    assert ("more than 2 GB" in result.stderr, peak < 400) == (True, True)


def test_a_workbook_with_swollen_styles_is_refused():
    sheet().save("t.xlsx")
    replace_member("t.xlsx", "xl/styles.xml", lambda xml: [xml, *[b" " * 2**20] * 200])
    assert "styles.xml in t.xlsx holds more than" in capped(f"{PLAN} t.xlsx")[0].stderr


@pytest.mark.parametrize("cell", ["AZ1048576", "XFD1048576"])
def test_a_stray_cell_far_away_costs_no_memory(cell):
    book = sheet()
    book.active[cell] = "x"
    book.save("t.xlsx")
    result, peak = capped(f"{PLAN} t.xlsx")
    assert ("3 rows, 1 feature" in result.stdout, peak < 400) == (True, True)


def test_a_small_gzip_file_takes_little_memory():
    Path("t.csv.gz").write_bytes(gzip.compress(TABLE))
    assert "3 rows, 1 feature" in capped(f"{PLAN} t.csv.gz")[0].stdout


def test_a_gzip_file_that_unpacks_beyond_the_limit_is_refused():
    Path("t.csv.gz").write_bytes(gzip.compress(TABLE * 2**20) * 140)
    result, peak = capped(f"{PLAN} t.csv.gz")
    assert ("more than 2 GB" in result.stderr, peak < 700) == (True, True)


def test_a_model_with_a_swollen_array_is_refused_before_it_is_read():
    def swollen(_):
        shape = {"descr": "<f8", "fortran_order": False, "shape": (2**27, 1)}
        np.lib.format.write_array_header_1_0(header := io.BytesIO(), shape)
        return [header.getvalue(), *[bytes(2**22)] * 256]

    Path("t.csv").write_bytes(TABLE)
    svrbench.fit(data="t.csv", target="y", progress=False).save("m.svr")
    replace_member("m.svr", "rows.npy", swollen)
    result, peak = capped("predict m.svr t.csv --out out.csv")
    assert ("damaged" in result.stderr, peak < 400) == (True, True)


def test_too_many_columns_are_refused_with_the_true_counts():
    names = ",".join(f"x{i}" for i in range(20_000)) + ",y\n"
    Path("t.csv").write_text(names + (",".join("1" * 20_001) + "\n") * 7)
    assert "7 rows by 20,001 columns" in capped(f"{PLAN} t.csv")[0].stderr

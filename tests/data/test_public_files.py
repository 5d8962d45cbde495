"""Published files, as people saved them, need only a target, or one message's advice.

They are looked for in the folder that SVRBENCH_DATA names, and in `more-data` beside it.
"""

import re
import shlex
from pathlib import Path

import pytest

from commands import call

READ_AT_ONCE = {
    "SeoulBikeData.csv": ("Rented Bike Count", 8760),
    "abalone.data": ("9", 4177),
    "airfoil_self_noise.dat": ("6", 1503),
    "auto-mpg.data": ("1", 398),
    "casp.csv": ("RMSD", 45730),
    "ccpp.csv": ("PE", 9568),
    "concrete.csv": ("Concrete compressive strength(MPa, megapascals)", 1030),
    "energy_efficiency.xlsx": ("Y1", 768),
    "winequality-red.csv": ("quality", 1599),
    "winequality-white.csv": ("quality", 4898),
    "../more-data/ames_train.csv": ("SalePrice", 1460),
    "../more-data/autos.csv.gz": ("26", 159),
    "../more-data/bank8FM.arff": ("rej", 8192),
    "../more-data/btc2.csv": ("Close", 3793),
    "../more-data/delaney.csv": ("measured log solubility in mols per litre", 1121),
    "../more-data/delta.ailerons.arff": ("Sa", 7129),
    "../more-data/food.csv": ("Food Price Index", 342),
    "../more-data/gas.csv.gz": ("129", 2565),
    "../more-data/insurance.csv": ("charges", 1338),
    "../more-data/keggdirected.csv.gz": ("21", 48827),
    "../more-data/kin40k.csv.gz": ("9", 40000),
    "../more-data/mtcars_rownames.txt": ("mpg", 32),
    "../more-data/parkinsons.csv.gz": ("21", 5875),
    "../more-data/plums.csv": ("Brix", 40),
    "../more-data/pumadyn32nm.csv.gz": ("33", 8192),
    "../more-data/stock.arff": ("company10", 950),
    "../more-data/walmart.csv": ("Weekly_Sales", 6430),
    "../more-data/worldbank.csv": ("2014", 245),
    "../more-data/yf3.csv": ("Close", 251),
}
ASKED_ABOUT = {
    "bike_day.csv": ("cnt", 731),
    "bike_hour.csv": ("cnt", 17379),
    "../more-data/co2.txt": ("4", 787),
    "../more-data/quikr.csv": ("Price", 857),
}


def dry_run(path, target, *flags):
    line = "sweep --model l1 --kernel rbf --backend native --dry-run --data"
    return call(line, path, "--target", target, *flags)


def advice_in(message):
    """The flags that the message gives, or else a schema with the key that it names."""
    if columns := re.findall(r"""column '(\w+)'.* set (invalid = "missing")""", message):
        lines = (f"{name} = {{ {key} }}" for name, key in dict(columns).items())
        Path("s.toml").write_text("\n".join(["[columns]", *lines]))
        return ["--schema", "s.toml"]
    return shlex.split(re.search(r"(?:add|give) (--\S+ \S*[^\s.])", message)[1])


@pytest.mark.parametrize("name", READ_AT_ONCE)
def test_a_file_needs_only_its_target(public_file, name):
    target, rows = READ_AT_ONCE[name]
    result = dry_run(public_file(name), target)
    assert (result.exit_code, f": {rows:,} rows" in result.stdout) == (0, True), result.output


@pytest.mark.parametrize("name", ASKED_ABOUT)
def test_the_advice_of_one_message_is_enough(public_file, name):
    target, rows = ASKED_ABOUT[name]
    refusal = dry_run(public_file(name), target)
    assert refusal.exit_code == 2
    result = dry_run(public_file(name), target, *advice_in(refusal.stderr))
    assert (result.exit_code, f": {rows:,} rows" in result.stdout) == (0, True), result.output

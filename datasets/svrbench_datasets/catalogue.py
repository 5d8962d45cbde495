"""Public data sets from the UCI Machine Learning Repository, which offers them under CC BY 4.0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import svrbench
from svrbench_datasets.download import cached_file

_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/"


@dataclass(frozen=True)
class Published(svrbench.Dataset):
    """A file that is downloaded on first use.

    Attributes
    ----------
    url, member, files
        As for `cached_file`.
    columns
        Names for the file's columns, if it has none or awkward ones.
    left_out
        The columns that are neither the target nor features.
    """

    is_remote = True
    url: ClassVar[str]
    member: ClassVar[str | None] = None
    files: ClassVar[Mapping[str, str]]
    columns: ClassVar[str] = ""
    target: ClassVar[str]
    left_out: ClassVar[str] = ""

    def load(self) -> tuple[Any, Any]:
        frame = svrbench.read_table(cached_file(self.url, self.member, self.files))
        if self.columns:
            frame = frame.set_axis(self.columns.split(), axis="columns")
        return frame.drop(columns=[self.target, *self.left_out.split()]), frame[self.target]


class BikeHour(Published):
    """Bicycles hired each hour in Washington (Fanaee-T and Gama, 2013)."""

    name = "bike-hour"
    url = _UCI + "00275/Bike-Sharing-Dataset.zip"
    member = "hour.csv"
    files = {"bike_hour.csv": "e03de4ee4ef4dc376ac6e04bf829673c6269e8eba5c60fa121640fa2f829504f"}
    target = "cnt"
    left_out = "instant dteday casual registered"


class BikeDay(BikeHour):
    """Bicycles hired each day in Washington (Fanaee-T and Gama, 2013), on the thesis's features."""

    name = "bike-day"
    member = "day.csv"
    files = {"bike_day.csv": "a6bcf826782d3c0fbfdcbeead17cd0884185a0dafe8ff10cd48a874ee7ba18be"}
    left_out = BikeHour.left_out + " yr mnth holiday weekday workingday atemp"


class SeoulBike(Published):
    """Bicycles hired each hour in Seoul (UCI Machine Learning Repository, 2020)."""

    name = "seoul-bike"
    url = _UCI + "00560/SeoulBikeData.csv"
    files = {
        "SeoulBikeData.csv": "373339b71a8935d69e9af0abf26a70744632119862eeb3919efb389a7b749c60"
    }
    target = "Rented Bike Count"


class Concrete(Published):
    """The compressive strength of concrete (Yeh, 1998)."""

    name = "concrete"
    url = _UCI + "concrete/compressive/Concrete_Data.xls"
    files = {
        "Concrete_Data.xls": "710076c66b9ca3f8050e7942f3dcbdbe04013534daeb0077ffd3079a52d8e0c4",
        "concrete.csv": "a7a56de6614c4ad692f203bc441a2bfddb7b519689a9f07462c61046d2849d6e",
    }
    columns = (
        "cement slag fly_ash water superplasticizer coarse_aggregate fine_aggregate age strength"
    )
    target = "strength"


class Airfoil(Published):
    """The noise of airfoils in a wind tunnel (Brooks, Pope and Marcolini, 1989)."""

    name = "airfoil"
    url = _UCI + "00291/airfoil_self_noise.dat"
    files = {
        "airfoil_self_noise.dat": "74c75fd71783f1e6b71f8a622b993dc592897a97cd689c5090a07147a1b097b3"
    }
    columns = "frequency angle chord velocity thickness sound_pressure"
    target = "sound_pressure"


class Energy(Published):
    """The heating load of simulated buildings (Tsanas and Xifara, 2012)."""

    name = "energy"
    url = _UCI + "00242/ENB2012_data.xlsx"
    files = {
        "energy_efficiency.xlsx": "0089fcffc1415e41e2ff63730cca5280efe54fc43d722dfde1b0aaa808e35dc4"
    }
    target = "Y1"
    left_out = "Y2"


class WineRed(Published):
    """The quality of red wines (Cortez, Cerdeira, Almeida, Matos and Reis, 2009)."""

    name = "wine-red"
    url = _UCI + "wine-quality/winequality-red.csv"
    files = {
        "winequality-red.csv": "4a402cf041b025d4566d954c3b9ba8635a3a8a01e039005d97d6a710278cf05e"
    }
    target = "quality"


class WineWhite(WineRed):
    """The quality of white wines (Cortez, Cerdeira, Almeida, Matos and Reis, 2009)."""

    name = "wine-white"
    url = _UCI + "wine-quality/winequality-white.csv"
    files = {
        "winequality-white.csv": "76c3f809815c17c07212622f776311faeb31e87610d52c26d87d6e361b169836"
    }


class Abalone(Published):
    """The age of abalone, in rings (Nash, Sellers, Talbot, Cawthorn and Ford, 1994)."""

    name = "abalone"
    url = _UCI + "abalone/abalone.data"
    files = {"abalone.data": "de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f"}
    columns = "sex length diameter height whole shucked viscera shell rings"
    target = "rings"


class AutoMpg(Published):
    """The fuel economy of cars (StatLib; Quinlan, 1993)."""

    name = "auto-mpg"
    url = _UCI + "auto-mpg/auto-mpg.data"
    files = {"auto-mpg.data": "48b830e11feee5572525f8f1691ddb9d38d3d7b7063edcd8fca672c2a5e17d8d"}
    columns = "mpg cylinders displacement horsepower weight acceleration year origin name"
    target = "mpg"
    left_out = "name"

    def load(self) -> tuple[Any, Any]:
        x, y = super().load()
        return x.astype({"origin": "category"}), y  # 1, 2 and 3 are regions


class PowerPlant(Published):
    """The output of a power plant (Tüfekci, 2014; Kaya, Tüfekci and Gürgen, 2012)."""

    name = "power-plant"
    aliases = ("ccpp",)
    url = _UCI + "00294/CCPP.zip"
    member = "CCPP/Folds5x2_pp.xlsx"
    files = {
        "Folds5x2_pp.xlsx": "ccd490981db2a2f079963b3d9f0aea30d9d338900a0285428dfc6385396f4651",
        "ccpp.csv": "3c1fc11025f8424f8d95802d8b7086dffd3f73a552c6dcab3d973620986194b2",
    }
    target = "PE"


class Casp(Published):
    """How far a predicted protein structure is from the true one (Rana, 2013)."""

    name = "casp"
    url = _UCI + "00265/CASP.csv"
    files = {"casp.csv": "4277cfcb4e91a181746cbc654f001b57951c9e6a80f4f795fdb5c807e0848f40"}
    target = "RMSD"


CATALOGUE = [
    Abalone,
    Airfoil,
    AutoMpg,
    BikeDay,
    BikeHour,
    Casp,
    Concrete,
    Energy,
    PowerPlant,
    SeoulBike,
    WineRed,
    WineWhite,
]

import os
from dataclasses import dataclass
from typing import Any

from svrbench import Dataset, InputError, param


@dataclass(frozen=True)
class OpenMl(Dataset):
    """Any data set on OpenML, with its default target: `--data openml:189`."""

    name = "openml"
    is_remote = True
    requires = ("sklearn.datasets",)

    data_id: int | None = param(None, at_least=1)

    @property
    def title(self) -> str:
        return f"openml:{self.data_id}"

    def load(self) -> tuple[Any, Any]:
        from sklearn.datasets import fetch_openml

        if self.data_id is None:
            raise InputError("Give the data set's number on OpenML, as in --data openml:189.")
        try:
            home = os.environ.get("SVRBENCH_DATA") or None
            data = fetch_openml(data_id=self.data_id, data_home=home, as_frame="auto", n_retries=1)
        except OSError as error:
            raise InputError(
                f"Cannot download {self.title} ({error}). Get its ARFF file from "
                f"https://www.openml.org/d/{self.data_id}, and give that to --data with --target."
            ) from error
        if getattr(data.target, "ndim", 0) != 1:
            raise InputError(
                f"{self.title} has no single default target. Give its file to --data with --target."
            )
        return data.data, data.target

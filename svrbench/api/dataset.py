"""The contract of data sets."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from svrbench.api.plugin import Plugin


@dataclass(frozen=True)
class Dataset(Plugin):
    """A regression task that `--data` can name."""

    kind: ClassVar[str] = "dataset"

    @property
    def title(self) -> str:
        """What the results call it."""
        return self.name

    @abstractmethod
    def load(self) -> tuple[Any, Any]:
        """The features (an array or a DataFrame) and the target, the same on every call."""

"""The contract of data sets."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from svrbench.api.plugin import Plugin


@dataclass(frozen=True)
class Dataset(Plugin):
    """Base class of a data set: a table that `--data` can name.

    Attributes
    ----------
    is_remote
        Whether loading it may need the network. It is then checked only when it is named.
    """

    kind: ClassVar[str] = "dataset"
    is_remote: ClassVar[bool] = False

    @property
    def title(self) -> str:
        """Return the name that the results show for it."""
        return self.name

    @abstractmethod
    def load(self) -> tuple[Any, Any]:
        """Return the features (an array or a DataFrame) and the target, the same on every call."""

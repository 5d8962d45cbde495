"""What every kind of plugin has in common."""

from abc import ABC
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar

from svrbench.api.parameters import Parameter, parameters_of, read_fields


@dataclass(frozen=True)
class Plugin(ABC):
    """A frozen dataclass whose fields are its parameters. Each field needs a default.

    Attributes
    ----------
    name
        What users call it. Case is ignored.
    aliases
        Other accepted names.
    in_default_sweep
        Whether a sweep that names no plugin of this kind includes it.
    practical_rows
        Past this many training rows, a sweep skips the plugin unless it was named.
    requires
        The modules that it imports when it runs. If one is missing the plugin is unavailable;
        otherwise they are imported before the clock starts, and their versions are logged.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    in_default_sweep: ClassVar[bool] = False
    practical_rows: ClassVar[int | None] = None
    requires: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        read_fields(self, self.name)

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """The plugin's parameters, by name."""
        return parameters_of(cls)

    @classmethod
    def unavailable(cls) -> str | None:
        """Why the plugin cannot run on this machine, and what to do; None if it can."""
        for module in cls.requires:
            package = module.partition(".")[0]
            if find_spec(package) is None:
                return f"The module {package!r} is not installed. Install it to use {cls.name}."
        return None

    def values(self) -> dict[str, Any]:
        """The value of each parameter."""
        return {name: getattr(self, name) for name in self.parameters()}

    def memory(self, rows: int, kernel: Any) -> float:
        """Roughly the bytes that it adds to a fit on `rows` training rows with `kernel`."""
        return 0.0

    def warm_up(self) -> None:  # noqa: B027 (optional, so not abstract)
        """Do any one-off work, such as compiling. A sweep calls this before it starts the clock."""

"""Gather the checks that apply to a plugin, and run one."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from unittest import SkipTest

from svrbench.api.model import CvxpyModel, Model
from svrbench.api.plugin import Plugin
from svrbench.conformance import backends, datasets, kernels, models, parameters
from svrbench.errors import ConformanceError, InputError, NotApplicableError, describe_bug
from svrbench.registry import KINDS, installed

_CHECKS: Mapping[str, Mapping[str, Callable[[Any], None]]] = {
    "model": models.CHECKS,
    "kernel": kernels.CHECKS,
    "backend": backends.CHECKS,
    "dataset": datasets.CHECKS,
}


@dataclass(frozen=True)
class Check:
    """One thing that must hold for one plugin.

    Calling it raises `ConformanceError`, which says what is wrong and how to mend it. Where the
    check cannot apply it raises `unittest.SkipTest`, which pytest reports as a skip.
    """

    plugin: Plugin
    name: str
    test: Callable[[Any], None]

    def __str__(self) -> str:
        return f"{self.plugin.name}: {self.name}"

    @property
    def is_of_kind(self) -> bool:
        """Whether it tests the plugin's work, and not merely its parameters."""
        return self.name not in parameters.CHECKS

    def __call__(self) -> None:
        if reason := self.plugin.unavailable():
            raise SkipTest(reason)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.test(self.plugin)
        except (ConformanceError, SkipTest):
            raise
        except NotApplicableError as error:
            raise SkipTest(str(error)) from error
        except Exception as error:
            fault = describe_bug(error, [self.plugin.__module__])
            raise ConformanceError(f"It raised an error. {fault}") from error


def checks(*plugins: Any) -> list[Check]:
    """The checks of these plugins: classes, instances, or names of plugins, packages or files.

    Examples
    --------
    >>> @pytest.mark.parametrize("check", svrbench.checks(MyKernel), ids=str)
    ... def test_conformance(check):
    ...     check()
    """
    return [
        Check(plugin, name, test)
        for given in plugins
        for plugin in _instances(given)
        for name, test in _tests_of(plugin).items()
    ]


def _tests_of(plugin: Plugin) -> dict[str, Callable[[Any], None]]:
    further = models.CHECKS_OF_FORMULATIONS if isinstance(plugin, Model | CvxpyModel) else {}
    return {**parameters.CHECKS, **_CHECKS[plugin.kind], **further}


def _instances(given: Any) -> list[Plugin]:
    if isinstance(given, str):
        return [plugin() for plugin in installed().called(given)]
    if getattr(given, "kind", None) not in KINDS:
        raise InputError(f"{given!r} is no plugin. Subclass one of svrbench's, such as Kernel.")
    return [given if isinstance(given, Plugin) else installed().find(given.kind, given)()]

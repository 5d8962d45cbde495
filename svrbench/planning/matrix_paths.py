"""Where a spec names the files of precomputed kernels."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from svrbench.api.precomputed import Precomputed
from svrbench.planning.choices import Params, keys_for
from svrbench.planning.options import Spec


def matrix_paths(spec: Spec) -> Iterator[Any]:
    """Yield the files that the spec may read as kernel matrices."""
    for grid in spec, *spec.grids:
        yield from filter(None, map(Precomputed.path_in, grid.kernels))
        for key in keys_for(Precomputed, grid.params).values():
            yield from grid.params[key]


def found_from(folder: Path, options: Mapping[str, Any], kernels: Sequence[Any]) -> dict[str, Any]:
    """The `kernels` and `params` in `options`, with the paths of matrices taken from `folder`.

    `kernels` are all those that the parameters may be meant for.
    """

    def located(kernel: Any) -> Any:
        path = Precomputed.path_in(kernel)
        return f"{Precomputed.name}:{folder / Path(path).expanduser()}" if path else kernel

    params: Params = options.get("params", {})
    is_used = any(Precomputed.path_in(kernel) is not None for kernel in kernels)
    paths = {
        key: tuple(str(folder / Path(str(path)).expanduser()) for path in params[key])
        for key in params
        if is_used and keys_for(Precomputed, {key: ()})
    }
    found = {
        "kernels": tuple(map(located, options.get("kernels", ()))),
        "params": {**params, **paths},
    }
    return {name: value for name, value in found.items() if name in options}

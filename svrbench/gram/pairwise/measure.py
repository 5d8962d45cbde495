"""The innermost loop of every kernel: dot products or distances for a patch of pairs.

A patch pairs a few rows of one side with a few vectors' worth of the other, and its sums stay in
registers across all features. Numba vectorises only innermost loops, which rules that out, so
this one is written with LLVM's vector types.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

DOT, SQUARES, ABSOLUTE = range(3)
HEIGHT = 4
# The sums of HEIGHT rows fill half of the vector registers, of which AVX-512 has more, and wider.
PATCH_BYTES = 256 if binding.get_host_cpu_features().get("avx512f") else 64


def _typed_patch(
    _context: Any,
    measure: Any,
    height: Any,
    left: Any,
    i: Any,
    right: Any,
    patch: Any,
    out: Any,
    width: Any,
) -> Any:
    """Set `out.flat[r * width + patch * lanes + c]` to the measure of `left[i + r]` and lane c.

    `left` has shape (rows, features), `right` (patches, features, lanes); all are contiguous.
    r runs up to `height`, which like `measure` must be a constant.
    """
    if not all(isinstance(constant, types.IntegerLiteral) for constant in (measure, height)):
        return None
    lanes = PATCH_BYTES * 8 // left.dtype.bitwidth

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        a, b, result = (
            context.make_array(signature.args[k])(context, builder, values[k]) for k in (2, 4, 6)
        )
        first_row, patch_index, row_length = values[3], values[5], values[7]
        features = builder.extract_value(a.shape, 1)
        vector = ir.VectorType(context.get_value_type(left.dtype), lanes)

        def offset(major: Any, stride: Any, minor: Any) -> Any:
            return builder.add(builder.mul(major, stride), minor)

        def vector_at(array: Any, index: Any) -> Any:
            start = builder.bitcast(array.data, vector.as_pointer())
            return builder.gep(start, [index], source_etype=vector)

        index = features.type
        sums = [
            cgutils.alloca_once_value(builder, vector(None)) for _ in range(height.literal_value)
        ]
        with cgutils.for_range(builder, features) as loop:
            column = vector_at(b, offset(patch_index, features, loop.index))
            theirs = builder.load(column, align=4, typ=vector)
            for r, total in enumerate(sums):
                place = offset(builder.add(first_row, index(r)), features, loop.index)
                own = _broadcast(builder, builder.load(builder.gep(a.data, [place])), vector)
                term = _term(builder, measure.literal_value, own, theirs)
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        patches = builder.udiv(row_length, index(lanes))
        for r, total in enumerate(sums):
            place = vector_at(result, offset(index(r), patches, patch_index))
            builder.store(builder.load(total), place, align=4)

    return types.void(measure, height, left, types.intp, right, types.intp, out, types.intp), build


measure_patch = intrinsic(prefer_literal=True)(_typed_patch)


def _broadcast(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _term(builder: Any, measure: int, a: Any, b: Any) -> Any:
    """One feature's share of the measure."""
    if measure == DOT:
        return builder.fmul(a, b, flags=["contract"])
    difference = builder.fsub(a, b)
    if measure == SQUARES:
        return builder.fmul(difference, difference, flags=["contract"])
    return builder.select(builder.fcmp_ordered(">", a, b), difference, builder.fsub(b, a))

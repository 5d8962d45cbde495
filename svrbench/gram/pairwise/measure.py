"""The innermost loop of every kernel: dot products or distances for a patch of pairs.

A patch pairs a few rows of one side with a few vectors' worth of the other, and its sums stay in
registers across all features. Numba vectorises only innermost loops, which rules that out, so
this one is written with LLVM's vector types.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

DOT, SQUARES, ABSOLUTE = range(3)
HEIGHT = 4
# The sums of HEIGHT rows fill half of the vector registers, of which AVX-512 has more, and wider.
PATCH_BYTES = 256 if binding.get_host_cpu_features().get("avx512f") else 64
_FUSED = ["contract"]  # a product and the sum that takes it are one instruction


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
    singles: Any,
) -> Any:
    """Set `out.flat[r * width + patch * lanes + c]` to the measure of `left[i + r]` and lane c.

    `left` has shape (rows, features), `right` (patches, features, lanes); all are contiguous.
    r runs up to `height`, which must be a constant. After the first `singles` features, the rest
    are the pairs of columns of `Bundled` rows.
    """
    if not isinstance(height, types.IntegerLiteral):
        return None
    lanes = PATCH_BYTES * 8 // left.dtype.bitwidth

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        a, b, result = (
            context.make_array(signature.args[k])(context, builder, values[k]) for k in (2, 4, 6)
        )
        kind, first_row, patch_index, row_length, first_pair = (values[k] for k in (0, 3, 5, 7, 8))
        features = builder.extract_value(a.shape, 1)
        vector, index = ir.VectorType(context.get_value_type(left.dtype), lanes), features.type
        sums = [
            cgutils.alloca_once_value(builder, vector(None)) for _ in range(height.literal_value)
        ]

        def offset(major: Any, stride: Any, minor: Any) -> Any:
            return builder.add(builder.mul(major, stride), minor)

        def vector_at(array: Any, place: Any) -> Any:
            start = builder.bitcast(array.data, vector.as_pointer())
            return builder.gep(start, [place], source_etype=vector)

        def own(r: int, feature: Any) -> Any:
            place = offset(builder.add(first_row, index(r)), features, feature)
            return _broadcast(builder, builder.load(builder.gep(a.data, [place])), vector)

        def theirs(feature: Any) -> Any:
            place = vector_at(b, offset(patch_index, features, feature))
            return builder.load(place, align=4, typ=vector)

        def add_terms(term: Callable[..., Any], start: Any, stop: Any, columns: int) -> None:
            """Loop over the features, of which each `term` takes `columns` from either side."""
            with cgutils.for_range_slice(builder, start, stop, index(columns)) as (first, _):
                group = [builder.add(first, index(k)) for k in range(columns)]
                others = [theirs(feature) for feature in group]
                for r, total in enumerate(sums):
                    share = term(*(own(r, feature) for feature in group), *others)
                    builder.store(builder.fadd(builder.load(total), share, flags=_FUSED), total)

        for each in DOT, SQUARES, ABSOLUTE:
            with builder.if_then(builder.icmp_signed("==", kind, index(each))):
                add_terms(partial(_term, builder, each), index(0), first_pair, 1)
                add_terms(partial(_bundle_term, builder, each), first_pair, features, 2)
        patches = builder.udiv(row_length, index(lanes))
        for r, total in enumerate(sums):
            place = vector_at(result, offset(index(r), patches, patch_index))
            builder.store(builder.load(total), place, align=4)

    number = types.intp
    return types.void(number, height, left, number, right, number, out, number, number), build


measure_patch = intrinsic(prefer_literal=True)(_typed_patch)


def _broadcast(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _term(builder: Any, measure: int, a: Any, b: Any) -> Any:
    """One feature's share of the measure."""
    if measure == DOT:
        return builder.fmul(a, b, flags=_FUSED)
    difference = builder.fsub(a, b)
    if measure == SQUARES:
        return builder.fmul(difference, difference, flags=_FUSED)
    return builder.select(builder.fcmp_ordered(">", a, b), difference, builder.fsub(b, a))


def _bundle_term(builder: Any, measure: int, a_feature: Any, a: Any, b_feature: Any, b: Any) -> Any:
    """One bundle's share. If the rows have different features in it, each value meets a zero."""
    same, zero = builder.fcmp_ordered("==", a_feature, b_feature), b.type(None)
    share = _term(builder, measure, a, builder.select(same, b, zero))
    if measure == DOT:
        return share
    rest = builder.select(same, zero, _term(builder, measure, zero, b))
    return builder.fadd(share, rest, flags=_FUSED)

"""What the hottest kernels need from the compiler."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from midmod.runtime.arrays import Array
from midmod.runtime.kernels import Function, kernel

signed = cast(Callable[[Any], int], np.int64)
"""One type for all integers: numba compiles a function again for each, and for each literal."""


def borrowing(function: Function) -> Function:
    """A kernel that makes no arrays, and so need not count references to those it is given.

    Numba would otherwise do so atomically around each inlined call, which costs more than the call.
    """
    compiled = kernel(function)
    getattr(compiled, "targetoptions", {})["_nrt"] = False
    return compiled


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        item = builder.gep(data, [context.cast(builder, values[1], index, types.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [builder.bitcast(item, cgutils.voidptr_t), read, keep, is_data])

    return types.void(array, index), generate


prefetch = cast(Callable[[Array, Any], None], intrinsic(_prefetch))
"""Start loading ``array[index]`` into the cache. Waiting for memory is most of the time."""

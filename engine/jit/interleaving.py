"""A hint that LLVM should work on several vectors of a loop at once."""

from typing import Any

from llvmlite import ir
from numba import types

from banditsweep.engine.jit.memory import intrinsic

_VECTORS = 4


@intrinsic
def interleave(_: Any) -> Any:
    """Call it last in the body of a loop over lanes. It changes no result.

    A sampler or a root search is one long chain of dependent steps, too long for the processor to look
    past. Left alone, LLVM interleaves only short loops.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        module = builder.module
        hint = module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(_VECTORS)])
        loop = ir.MDValue(module, [], name=str(len(module.metadata)))
        loop.operands = (loop, hint)

        def marked_branch(target: Any) -> Any:
            """LLVM reads the hint from the jump back to the loop's start, which Numba emits next."""
            del builder.branch
            jump = builder.branch(target)
            jump.set_metadata("llvm.loop", loop)
            return jump

        builder.branch = marked_branch

    return types.void(), generate

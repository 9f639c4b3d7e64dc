"""A Numba pipeline that leaves a helper unoptimised until it is linked into a kernel.

Numba optimises and assembles every function on its own. A helper's loops are then marked as done before
inlining has revealed the lane count and that the buffers are distinct, and the kernel runs eight times
slower. Deferring also halves the compile time. Helpers made this way cannot be called from Python.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class DeferringCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _LinkOnlyLibrary(context.codegen(), func.__qualname__)
        # Numba only uses the entry point as a key, but insists on a distinct built-in function.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: [].clear)
        return super().compile_extra(func)

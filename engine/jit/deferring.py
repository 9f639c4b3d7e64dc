"""A Numba pipeline that leaves a helper unoptimised until it is linked into a kernel.

Numba optimises and assembles every function on its own. A helper's loops are then marked as done before
inlining has revealed the lane count and that the buffers are distinct, and the kernel runs eight times
slower. Deferring also halves the compile time. Helpers made this way cannot be called from Python.
"""

import gc
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_IDLE_PASSES = ("NopythonRewrites", "LiteralPropagationSubPipelinePass")
"""They serve array expressions and isinstance, which the engine's kernels do not use."""


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Compiling makes so many objects that the garbage collector would take a quarter of the time."""

    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for pipeline in () if self.state.flags.nrt else pipelines:
            pipeline.passes[:] = [step for step in pipeline.passes if step[0].__name__ not in _IDLE_PASSES]
        return pipelines

    def compile_extra(self, func: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            gc.collect(0)  # Only what is new, which is cheap, and lets the next helper reuse the memory.
            if collecting:
                gc.enable()


class DeferringCompiler(KernelCompiler):
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _LinkOnlyLibrary(context.codegen(), func.__qualname__)
        # Numba only uses the entry point as a key, but insists on a distinct built-in function.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: [].clear)
        return super().compile_extra(func)

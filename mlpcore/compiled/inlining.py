"""Decorators for the functions that only the kernel calls. They leave out work, so that it compiles sooner."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "no_rewrites": True}


def inner(function: Function) -> Function:
    """Decorate a function whose code is copied into each of its callers."""
    return cast(Function, njit(forceinline=True, pipeline_class=_InlineCompiler, **_OPTIONS)(function))


def shared(function: Function) -> Function:
    """Decorate a large function, of which its callers share one copy."""
    return cast(Function, njit(forceinline=False, **_OPTIONS)(function))


class _InlineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """numba would optimise each function, and make its machine code, before it does both again inside the caller.

    These two methods are private. If a later numba stops calling them, then compiling only takes longer.
    """

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        for function in self.get_defined_functions():
            if b"alwaysinline" in b" ".join(function.attributes).split():
                function.linkage = "available_externally"  # LLVM makes no code for such a function


class _InlineCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _InlineLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()

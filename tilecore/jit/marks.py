"""The decorators that mark a function as compiled code, and the types that it is annotated with."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

from numba import extending
from numpy.typing import NDArray

Struct: TypeAlias = Any
"""A NumPy record inside a kernel, where its fields are attributes."""
Array: TypeAlias = NDArray[Any]
"""A NumPy array, in a kernel or outside one."""
Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """A function waiting to be compiled for a game."""

    def __init__(self, function: Callable[..., Any], *, is_hook: bool = False) -> None:
        self.py_func = cast(FunctionType, function)
        self.is_hook, self.is_dense = is_hook, False
        self.__name__ = function.__name__
        self.__doc__ = function.__doc__

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.__name__} is a kernel: only another kernel can call it")


def kernel(function: Function) -> Function:
    """Mark a function as compiled code. It may call other kernels by their plain names."""
    return cast(Function, Kernel(function))


def dense_kernel(function: Function) -> Function:
    """In place of `@kernel`, for an observation that writes every value. A batch then need not clear it first."""
    marked = Kernel(function)
    marked.is_dense = True
    return cast(Function, marked)


class _Jitable(Kernel):
    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def jitable(function: Function) -> Function:
    """Mark a kernel of plain numbers, which Python can call too."""
    return cast(Function, _Jitable(function))


def hook(function: Function) -> Function:
    """Mark a kernel that a game replaces with its own kernel of the same name."""
    return cast(Function, Kernel(function, is_hook=True))


def intrinsic(in_python: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Mark an operation that is written in LLVM's terms. `in_python` does the same for the interpreter."""

    def mark(definition: Callable[..., Any]) -> Any:
        operation: Any = extending.intrinsic(prefer_literal=True)(definition)
        operation.in_python = in_python
        return operation

    return mark

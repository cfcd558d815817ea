"""Kernels: functions that Numba compiles once for each game.

A kernel that calls a hook (see `hooks`) knows no game. An `Engine` makes a copy of it in which
the hook's name stands for one game's kernel, so the call is direct and can be inlined.
"""

from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba import types
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from tilecore.cache import DiskCache, Fingerprints, global_values

Struct: TypeAlias = Any
"""A NumPy record inside a kernel, where its fields are attributes."""
Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class Kernel:
    """A function waiting to be compiled for a game."""

    def __init__(self, function: Callable[..., Any], *, is_hook: bool = False) -> None:
        self.py_func = cast(FunctionType, function)
        self.is_hook = is_hook
        self.__name__ = function.__name__
        self.__doc__ = function.__doc__

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.__name__} is a kernel: only another kernel can call it")


def kernel(function: Function) -> Function:
    """Mark a function as compiled code. It may call other kernels by their plain names."""
    return cast(Function, Kernel(function))


def hook(function: Function) -> Function:
    """Mark a kernel that a game replaces with its own kernel of the same name."""
    return cast(Function, Kernel(function, is_hook=True))


class _Callee(CPUDispatcher):
    """Takes every integer as `int64`. Numba would compile anew for each width, and for each constant."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        widened = [
            types.int64 if isinstance(argument, types.Integer) else types.unliteral(argument) for argument in args
        ]
        return super().get_call_template(tuple(widened), kws)


class Engine(dict[Callable[..., Any], Callable[..., Any]]):
    """One game's compiled code: `engine[some_kernel]` can be called from Python."""

    def __init__(self, identity: str, supplied: Iterable[Callable[..., Any]]) -> None:
        super().__init__()
        self.supplied: Mapping[str, Any] = {function.__name__: function for function in supplied}
        self._fingerprints = Fingerprints(identity, self._resolve)
        self._inner: dict[Kernel, Any] = {}

    def __missing__(self, entry: Any) -> Callable[..., Any]:
        function = self._bind(entry)
        dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
        dispatcher._cache = DiskCache(function.__qualname__)
        return self.setdefault(entry, dispatcher)

    def _resolve(self, value: Any) -> Any:
        if isinstance(value, Kernel) and value.is_hook:
            return self.supplied.get(value.__name__, value)
        return value

    def _callee(self, callee: Kernel) -> Any:
        if callee not in self._inner:
            self._inner[callee] = _Callee(
                self._bind(callee), {}, {"nopython": True, "no_cpython_wrapper": True, **_OPTIONS}
            )
        return self._inner[callee]

    def _bind(self, source: Kernel) -> FunctionType:
        original = source.py_func
        names = dict(original.__globals__)
        for name, value in global_values(original).items():
            if isinstance(value, Kernel):
                names[name] = self._callee(self._resolve(value))
        bound = FunctionType(original.__code__, names, None, original.__defaults__, original.__closure__)
        # The linker merges symbols of one name, so each game's copy needs a name of its own.
        bound.__qualname__ = f"{source.__name__}_{self._fingerprints.of(source)}"
        return bound

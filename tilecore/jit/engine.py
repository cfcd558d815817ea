"""`Engine`: compiles kernels once for each game.

A kernel that calls a hook (see `hooks`) knows no game. An `Engine` makes a copy of it in which
the hook's name stands for one game's kernel, so the call is direct and can be inlined.
"""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numba
from numba.core.registry import CPUDispatcher

from tilecore.jit.cache import DiskCache, Fingerprints, global_values
from tilecore.jit.errors import reporting
from tilecore.jit.interpreter import interpreted
from tilecore.jit.marks import Kernel
from tilecore.jit.pipeline import Callee, EntryPipeline

_IS_INTERPRETED = bool(numba.core.config.DISABLE_JIT)  # type: ignore[attr-defined]
# Without Numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Entry(CPUDispatcher):
    """A kernel that Python calls."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        super().__init__(function, {}, {"nopython": True, "nogil": True, **options}, EntryPipeline)
        self._cache = DiskCache(function.__qualname__)

    def compile(self, sig: Any) -> Any:
        with reporting():
            return super().compile(sig)


class Engine(dict[Callable[..., Any], Callable[..., Any]]):
    """One game's compiled code: `engine[some_kernel]` can be called from Python."""

    def __init__(
        self, identity: str, supplied: Mapping[str, Any], callees: dict[str, Any] | None = None, **options: Any
    ) -> None:
        super().__init__()
        self.supplied = supplied
        """The kernel that stands in for each hook, by the hook's name."""
        self._identity, self._options = identity, {**_OPTIONS, **options}
        self._fingerprints = Fingerprints(f"{identity} {self._options}", self._resolve)
        self._bounds_checked: Engine | None = None
        self._callees = {} if callees is None else callees
        self._extensions: dict[tuple[Any, ...], Engine] = {}

    def extended(self, **kernels: Callable[..., Any]) -> "Engine":
        """This game's engine with more hooks supplied. It shares the code that does not depend on them."""
        key = tuple(kernels.items())
        if key not in self._extensions:
            self._extensions[key] = Engine(self._identity, {**self.supplied, **kernels}, self._callees, **self._options)
        return self._extensions[key]

    def bounds_checked(self) -> "Engine":
        """This game's engine, in which an index out of bounds raises `IndexError`."""
        if self._bounds_checked is None:
            self._bounds_checked = Engine(self._identity, self.supplied, boundscheck=True)
        return self._bounds_checked

    def compile(self, entry: Callable[..., Any], *arguments: Any) -> None:
        """Get a kernel ready for arguments like these, without running it."""
        if isinstance(function := self[entry], _Entry):
            function.compile(tuple(map(numba.typeof, arguments)))

    def __missing__(self, entry: Any) -> Callable[..., Any]:
        if _IS_INTERPRETED:
            return self.setdefault(entry, interpreted(self._bind(entry, ())))
        return self.setdefault(entry, _Entry(self._bind(entry, ()), self._options))

    def _resolve(self, value: Any) -> Any:
        if isinstance(value, Kernel) and value.is_hook:
            return self.supplied.get(value.__name__, value)
        return value

    def _callee(self, callee: Kernel, callers: tuple[Kernel, ...]) -> Any:
        if callee in callers:
            circle = " calls ".join(each.__name__ for each in (*callers[callers.index(callee) :], callee))
            raise ValueError(f"cannot compile the kernel {callee.__name__}: {circle}, and a kernel cannot recurse")
        name = self._name(callee)
        if name not in self._callees:
            bound = self._bind(callee, callers)
            self._callees[name] = bound if _IS_INTERPRETED else Callee(bound, self._options)
        return self._callees[name]

    def _name(self, source: Kernel) -> str:
        # The linker merges symbols of one name, so each game's copy needs a name of its own.
        return f"{source.__name__}_{self._fingerprints.of(source)}"

    def _bind(self, source: Kernel, callers: tuple[Kernel, ...]) -> FunctionType:
        original = source.py_func
        names = dict(original.__globals__)
        for name, value in global_values(original).items():
            if isinstance(value, Kernel):
                names[name] = self._callee(self._resolve(value), (*callers, source))
            elif _IS_INTERPRETED:
                names[name] = getattr(value, "in_python", value)
        bound = FunctionType(original.__code__, names, None, original.__defaults__, original.__closure__)
        bound.__qualname__ = self._name(source)
        return bound

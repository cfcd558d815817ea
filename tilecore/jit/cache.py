"""A disk cache of compiled kernels, keyed on all that goes into them, so it cannot go stale."""

import contextlib
import dis
import functools
import hashlib
import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.typing.templates import builtin_registry

from tilecore.formats.files import write_atomically

QUIET_VARIABLE = "TILELAB_QUIET"
"""Set for a child process, so that only its parent says that it is compiling."""
# Their versions stand for their sources.
_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
_COMPILER = ("engine.py", "pipeline.py", "marks.py")
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names(function: FunctionType) -> list[str]:
    return sorted({name for code in _nested(function.__code__) for name in code.co_names})


def _global_names(code: CodeType) -> Iterator[str]:
    """`co_names` holds attributes too, and `dis.get_instructions` would slow every start."""
    extension = 0
    for operation, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == _LOAD_GLOBAL:
            yield code.co_names[(extension | argument) >> 1]
        extension = (extension | argument) << 8 if operation == dis.EXTENDED_ARG else 0


def global_values(function: FunctionType) -> dict[str, Any]:
    """The globals that a function reads."""
    names = sorted({name for code in _nested(function.__code__) for name in _global_names(code)})
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _overloads() -> list[tuple[Any, FunctionType]]:
    """What users gave Numba's `overload` and its kin, each with the function or attribute that it stands for."""
    return [
        (getattr(template, "_attr", template.key), template._overload_func)  # noqa: SLF001
        for template in (*builtin_registry.functions, *builtin_registry.attributes)
        if hasattr(template, "_overload_func") and not _is_library(template._overload_func.__module__)  # noqa: SLF001
    ]


@functools.cache
def _source_digest(path: str) -> str:
    try:
        return _digest(Path(path).read_bytes())
    except OSError:  # A notebook cell has no file; its bytecode is hashed all the same.
        return ""


@functools.cache
def _compiler_digest() -> str:
    return _digest([Path(__file__).with_name(name).read_bytes() for name in _COMPILER])


class Fingerprints:
    """Hashes of kernels: their source and bytecode, and every function and constant they reach."""

    def __init__(self, identity: str, resolve: Callable[[Any], Any]) -> None:
        self._identity = (identity, _compiler_digest())
        self._resolve = resolve
        self._known: dict[FunctionType, str] = {}
        self._overloads = _overloads()

    def of(self, value: Any, attributes: tuple[str, ...] = ()) -> str:
        """Hash a value. Of a module, only the named attributes count."""
        value = self._resolve(value)
        while not isinstance(value, FunctionType | ModuleType | type) and (
            inner := getattr(value, "py_func", None) or getattr(value, "__wrapped__", None)
        ):
            value = inner  # What a kernel, or any decorator of Numba's, was made from.
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if _is_library(home) and hasattr(value, "__name__"):
            overloads = [self.of(overload) for key, overload in self._overloads if key is value]
            return f"{home}.{value.__name__}{overloads}"
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, ModuleType | type):
            used = sorted(name for name in {*attributes, "_fields"} if hasattr(value, name))
            return _digest([self.of(getattr(value, name), tuple(set(attributes) - {name})) for name in used])
        if isinstance(value, np.ndarray | np.generic):
            return _digest(value.dtype, value.shape, value.tobytes())
        if isinstance(value, tuple):
            return _digest(getattr(value, "_fields", ()), [self.of(item, attributes) for item in value])
        return repr(value)

    def _of_function(self, function: FunctionType) -> str:
        if function not in self._known:
            self._known[function] = "recursive"
            attributes = tuple(_names(function))
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            reached = [*global_values(function).values(), *enclosed, *(function.__defaults__ or ())]
            reached += (function.__kwdefaults__ or {}).values()
            reached += [overload for key, overload in self._overloads if key is function or key in attributes]
            self._known[function] = _digest(
                self._identity,
                function.__module__,  # Loading a kernel imports its module by this name.
                _source_digest(function.__code__.co_filename),
                [
                    (code.co_code, code.co_names, [c for c in code.co_consts if not isinstance(c, CodeType)])
                    for code in _nested(function.__code__)
                ],
                [self.of(value, attributes) for value in reached],
            )
        return self._known[function]


def cache_folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "tilelab") if chosen else platformdirs.user_cache_path("tilelab")


@functools.cache
def _announce_compiling() -> None:
    if multiprocessing.parent_process() is None and QUIET_VARIABLE not in os.environ:
        print("Compiling the engine. Later starts will load it from the cache.", file=sys.stderr)


class DiskCache(NullCache):
    """One file for each compiled function, and no index, so processes cannot race."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, signature: Any, context: Any) -> Path:
        settings = [getattr(config, name) for name in ("BOUNDSCHECK", "OPT", "DEBUGINFO_DEFAULT")]
        versions = (numba.__version__, np.__version__, sys.version)
        key = _digest(str(signature), context.codegen().magic_tuple(), settings, versions)
        return cache_folder() / f"{self._name}_{key}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = self._path(sig, target_context).read_bytes()
        except OSError:
            stored = b""
        checksum, _, payload = stored.partition(b"\n")
        if checksum != hashlib.sha256(payload).hexdigest().encode():
            _announce_compiling()
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(payload))  # noqa: SLF001

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses that are good in this process only.
            return
        path = self._path(sig, cres.target_context)
        payload = serialize.dumps(cres._reduce())  # noqa: SLF001
        with contextlib.suppress(OSError):  # With nowhere to write, each start compiles.
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(payload).hexdigest().encode() + b"\n" + payload)

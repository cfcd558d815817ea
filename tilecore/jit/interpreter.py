"""Running kernels as plain Python, under `NUMBA_DISABLE_JIT=1`, so that a debugger can step through them.

In compiled code a record's fields are attributes, and an `int8` is widened as it is read. NumPy does neither, so
kernels get their arrays through these two classes.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tilecore.jit.marks import Array


def _stored(value: Any, dtype: np.dtype[Any]) -> Any:
    """Compiled code wraps a number that does not fit, where NumPy would raise."""
    return value.__array__() if isinstance(value, RecordView) else np.asarray(value).astype(dtype)


def _only_item(array: Array) -> Any:
    if array.ndim > 1:
        return array[0].view(ArrayView)
    return RecordView(array) if array.dtype.names else array.item()


class RecordView:
    """The record in an array of one."""

    _array: Any

    def __init__(self, array: Array) -> None:
        vars(self)["_array"] = array

    def __array__(self, *arguments: Any, **keywords: Any) -> Array:
        return self._array

    def __getitem__(self, name: str) -> Any:
        if name not in self._array.dtype.names:
            raise AttributeError(f"the record has no field {name!r}")
        return _only_item(self._array[name])

    def __setitem__(self, name: str, value: Any) -> None:
        self._array[name] = _stored(value, self._array[name].dtype)

    __getattr__, __setattr__ = __getitem__, __setitem__

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={self[name]}' for name in self._array.dtype.names)})"


class ArrayView(np.ndarray[Any, Any]):
    """An array whose items are Python's numbers, or views of records."""

    def __getitem__(self, index: Any) -> Any:
        plain = np.asarray(self)
        if isinstance(item := plain[index], np.ndarray):
            return item.view(ArrayView)
        return _only_item(plain[(*(index if isinstance(index, tuple) else (index,)), np.newaxis)])

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self)[index] = _stored(value, self.dtype)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel for Python to call."""

    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            result = function(*(each.view(ArrayView) if isinstance(each, np.ndarray) else each for each in arguments))
        return result.item() if isinstance(result, np.generic) else result

    return call

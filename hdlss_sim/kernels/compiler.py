"""The settings that every kernel is compiled with, and its cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


def kernel(
    function: Callable[..., Any], *, inline: bool = False, reorder: bool = False
) -> Callable[..., Any]:
    """Compile without the GIL. Multiply-adds may fuse; sums keep their order unless `reorder`."""
    compiled = numba.njit(  # type: ignore[call-overload]
        function,
        nogil=True,
        error_model="numpy",
        fastmath={"contract", "reassoc"} if reorder else {"contract"},
        no_cfunc_wrapper=True,
        forceinline=inline,
    )
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _SharedCache(function)
    return compiled


inlined = partial(kernel, inline=True)
# Pasted into its caller before compiling, so that it is not compiled again at each level of calls.
spliced = numba.njit(inline="always")


class _SharedCache(FunctionCache):
    """numba's cache, made safe for a folder that unlike machines share, or that is full."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _NamedFiles

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _NamedFiles(IndexDataCacheFile):
    """numba numbers its files without a lock, so two processors' code can get the same name."""

    def save(self, key: object, data: object) -> None:
        """The key has the signature and the processor. The index is written last."""
        name = self._data_name(int(hashlib.sha256(repr(key).encode()).hexdigest()[:12], 16))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})

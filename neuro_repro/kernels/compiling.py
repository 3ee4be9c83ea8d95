"""Compiles each kernel once for all workers."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock


def kernel(function: Callable[..., Any]) -> Any:
    """Compiles on first use. One process does so, and the others wait and then read its result."""
    dispatcher = numba.njit(cache=True, error_model="numpy")(function)
    cache, compile_now = Path(dispatcher.stats.cache_path), dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        key = function.__module__, function.__name__, signature, dispatcher.targetctx.codegen().magic_tuple()
        done = cache / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.compiled"
        if done.exists():
            return compile_now(signature)
        with FileLock(cache / "compiling.lock", is_singleton=True):
            compiled = compile_now(signature)
            done.touch()
        return compiled

    dispatcher.compile = compile_in_turn
    return dispatcher

"""How the fast scorers' loops are compiled, and the arithmetic that they share."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy import float32, int32

LANES = 64
"""Arrays are padded to a multiple of this, so that a vector loop has no scalar tail."""

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(
    *, allocates: bool = False, reorder: bool = False, inner: bool = False
) -> Callable[[Callable[..., Any]], Any]:
    """Compiles a function and caches it on disk.

    Reference counts are kept only in one that `allocates` arrays. `reorder` lets sums of floats
    be vectorised. An `inner` function is called only from compiled code, and is cached with it.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc", "nsz"} if reorder else {"contract"},
        "no_cpython_wrapper": inner,
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
    }

    def decorate(function: Callable[..., Any]) -> Any:
        # Numba misses an edit to a callee in another file, unless the name in the cache changes.
        function.__qualname__ += f"_{_SOURCES:08x}"
        jit = numba.njit(**options)(function)
        if not inner:
            # With neither the install folder nor the user's cache writable, compile each time.
            with suppress(RuntimeError):
                jit.enable_caching()
        return jit

    return decorate


def load_numba() -> None:
    """The first compiled call loads the rest of Numba. Forks made after it need not each do so."""
    aligned(1)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned(*shape: int) -> np.ndarray:
    """Uninitialised float32 that starts on a cache line."""
    size = prod(shape)
    return on_cache_line(np.empty(size + 15, float32))[:size].reshape(shape)


def on_cache_line(memory: np.ndarray) -> np.ndarray:
    """Drops up to 15 leading items, since vector loads that straddle lines take twice as long."""
    return memory[_to_cache_line(memory) :]


@compiled()
def _to_cache_line(memory: np.ndarray) -> np.int64:
    return (64 - np.int64(memory.ctypes.data) % 64) % 64 // 4


def _reinterpret(typing: Any, value: Any, kind: Any) -> Any:
    """`reinterpret(value, kind)` is the number of that NumPy type with the same bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return kind.instance_type(value, kind), generate


reinterpret: Any = intrinsic(_reinterpret)


@compiled(inner=True)
def split_exp(x: float32) -> tuple[int32, float32]:
    """`n` and `p` with exp(x) = 2**n * (1 + p), for x <= 0. Unlike libm's, it vectorises."""
    n = int32(x * float32(1.442695041) - float32(0.5))
    # log(2) in two parts, of which the first multiplies exactly.
    r = x - float32(n) * float32(0.693359375) + float32(n) * float32(2.12194440e-4)
    tail = float32(1 / 120) + r * (float32(1 / 720) + r * float32(1 / 5040))
    tail = float32(1 / 2) + r * (float32(1 / 6) + r * (float32(1 / 24) + r * tail))
    return n, r + r * r * tail


@compiled(inner=True)
def power_of_two(n: int32) -> float32:
    return reinterpret(int32((n + 127) << 23), float32)


@compiled(inner=True)
def log(x: float32) -> float32:
    """The logarithm of a positive number. Unlike libm's, it vectorises."""
    n = int32((reinterpret(x * float32(2**0.5), int32) >> 23) - 127)
    mantissa = x * power_of_two(int32(-n))
    s = (mantissa - float32(1)) / (mantissa + float32(1))
    tail = float32(2 / 3) + s * s * (float32(2 / 5) + s * s * float32(2 / 7))
    return float32(n) * float32(0.69314718056) + s * (float32(2) + s * s * tail)

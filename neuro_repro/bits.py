"""The settings that make results the same on every x86-64 CPU with AVX2."""

import hashlib
import platform
import re
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
_COMPILED = re.compile(rb"\n@(kernel|njit|numba)")

_EVERYWHERE = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "MKL_CBWR": "COMPATIBLE",
    "SOURCE_DATE_EPOCH": "0",
    # For speed alone: glibc would hand each update's arrays back to the system and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
# numba may use all that the CPU has, because our kernels spell out the order of their arithmetic.
_ON_X86 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_ENABLE_CPU_FEATURES": "X86_V3",
}


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def are_bits_promised() -> bool:
    return is_x86() and platform.system() == "Linux"


def worker_environment() -> dict[str, str]:
    """These take effect only if they are set before numpy, numba and torch load."""
    # numba's cache overlooks a change to a function in another file, so it gets a folder for each version.
    compiled = user_cache_path("neuro-repro") / _compiled_code()[:16]
    return _EVERYWHERE | (_ON_X86 if is_x86() else {}) | {"NUMBA_CACHE_DIR": str(compiled)}


@cache
def _compiled_code() -> str:
    sources = {path: path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))}
    compiled = [
        code for path, code in sources.items() if path.parent.name == "kernels" or _COMPILED.search(code)
    ]
    return hashlib.sha256(b"".join(compiled)).hexdigest()

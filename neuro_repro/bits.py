"""The settings that make results the same on every x86-64 CPU with AVX2."""

import hashlib
import platform
import re
from functools import cache
from pathlib import Path

import numpy as np

from neuro_repro.machine import cache_folder, cache_variables

PACKAGE = Path(__file__).parent
UNPROMISED = "Bits are promised only on a CPU with AVX2, under x86-64 Linux. These results may differ."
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
_WITH_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_ENABLE_CPU_FEATURES": "X86_V3",
}


def has_avx2() -> bool:
    """With the rest of x86-64's third level, such as FMA."""
    extensions = np.show_config("dicts")["SIMD Extensions"]
    return bool({"X86_V3", "AVX2"} & {*extensions.get("baseline", ()), *extensions.get("found", ())})


def are_bits_promised() -> bool:
    return has_avx2() and platform.system() == "Linux"


def worker_environment() -> dict[str, str]:
    """These take effect only if they are set before numpy, numba and torch load."""
    # numba's cache overlooks a change to a function in another file, so it gets a folder for each version.
    caches = cache_variables() | {"NUMBA_CACHE_DIR": str(cache_folder() / _compiled_code()[:16])}
    return _EVERYWHERE | (_WITH_AVX2 if has_avx2() else {}) | caches


@cache
def _compiled_code() -> str:
    sources = {path: path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))}
    compiled = [
        code for path, code in sources.items() if path.parent.name == "kernels" or _COMPILED.search(code)
    ]
    return hashlib.sha256(b"".join(compiled)).hexdigest()

"""The settings that make results the same on every x86-64 CPU with AVX2, and a digest of the code."""

import hashlib
import platform
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
# Whatever can change a trained weight. These spec models count because they hold defaults and work out sizes.
_MODELS = ("a2c", "base", "dqn", "grid", "gym", "layers", "losses", "phase", "plugin", "towers", "tracks")
TRAINING_CODE = (
    "agents",
    "envs",
    "kernels",
    *(f"spec/{name}.py" for name in _MODELS),
    "bits.py",
    "streams.py",
)
COMPILED_CODE = ("kernels", "envs/towers", "agents/dqn/experience.py", "agents/a2c/rollout.py")
TRAINING_LIBRARIES = ("torch", "numpy", "numba", "llvmlite")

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
    compiled = user_cache_path("neuro-repro") / source_digest(*COMPILED_CODE)[:16]
    return _EVERYWHERE | (_ON_X86 if is_x86() else {}) | {"NUMBA_CACHE_DIR": str(compiled)}


def _sources(part: str) -> Iterator[Path]:
    yield from [PACKAGE / part] if part.endswith(".py") else sorted((PACKAGE / part).rglob("*.py"))


@cache
def source_digest(*parts: str) -> str:
    digest = hashlib.sha256()
    for part in parts:
        for path in _sources(part):
            digest.update(path.relative_to(PACKAGE).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()


@cache
def training_fingerprint() -> str:
    """Differs whenever the same phase might train to other bits."""
    libraries = [f"{name} {version(name)}" for name in TRAINING_LIBRARIES]
    return ", ".join([source_digest(*TRAINING_CODE), platform.machine(), *libraries])

"""What this machine, container or cluster job allows: how many workers, and where they keep their caches."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import loky
from platformdirs import user_cache_path

WORKER_GB = 2.0
GROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def default_jobs(worker_gb: float = WORKER_GB) -> int:
    """One worker for each core, as far as the memory goes."""
    return max(1, min(loky.cpu_count(), int(min(_memory_limits()) / 1e9 / worker_gb)))


def _memory_limits() -> Iterator[int]:
    """In bytes: the machine's, and that of each control group around this process, of either version."""
    yield os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        group, file = Path(name.lstrip("/")), "memory.limit_in_bytes" if controller else "memory.max"
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # It has no such file, or says "max".
                yield int((GROUPS / controller / level / file).read_text())


def cache_home() -> dict[str, str]:
    """The workers' variables. If the user's cache cannot be written, they get one until we exit."""
    folder = user_cache_path("neuro-repro")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return {"NUMBA_CACHE_DIR": str(folder)}
    return dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "MPLCONFIGDIR"), _scratch().name)


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="neuro-repro-", ignore_cleanup_errors=True)

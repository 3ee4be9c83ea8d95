"""What this machine, container or cluster job allows: how many workers, and where they keep their caches."""

import atexit
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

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


@cache
def cache_folder() -> Path:
    """The user's; or if that cannot be written, one that lasts until we exit."""
    folder = user_cache_path("neuro-repro")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        folder = Path(mkdtemp(prefix="neuro-repro-"), "neuro-repro")
        atexit.register(shutil.rmtree, folder.parent, ignore_errors=True)
    return folder


def cache_variables() -> dict[str, str]:
    """Lead workers and their libraries to a temporary `cache_folder`."""
    is_usual = cache_folder() == user_cache_path("neuro-repro")
    return {} if is_usual else dict.fromkeys(("XDG_CACHE_HOME", "MPLCONFIGDIR"), str(cache_folder().parent))

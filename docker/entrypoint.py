"""Makes the working folder a DVC project, then runs the command and stops it when the container stops.

It replaces nothing that is there. The code and the hashes stay links into the image, where no stage can
rewrite them. Apptainer starts in the user's own folder, so nothing here assumes /work.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

IMAGE = Path(__file__).resolve().parents[1]
SCRATCH = Path.cwd() / ".cache"
LINKED = ["neuro_repro", "specs/*.yaml", "specs/examples", "paper_figures/SHA256SUMS"]
LINKED += ["paper_figures/reference.json", "pipelines/smoke/paper_figures/*"]
COPIED = ["dvc.yaml", ".dvc/config", ".dvcignore", "pipelines/index.yaml", "pipelines/*/dvc.yaml"]
COPIED += ["specs/plugins", "paper_figures/*/"]
GRACE_SECONDS = 5  # Docker waits for ten.


def provide(patterns, how):
    for source in (path for pattern in patterns for path in IMAGE.glob(pattern)):
        if not os.path.lexists(target := source.relative_to(IMAGE)):
            target.parent.mkdir(parents=True, exist_ok=True)
            # Under another name first, so that a stop leaves no half of a copy to be taken for the user's.
            draft = SCRATCH / f"draft-{os.urandom(8).hex()}"
            how(source, draft)
            draft.rename(target)


def copy(source, target):
    (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


def environment():
    """The image and the home may be read-only. With PYTHONPATH, the code that runs is what DVC hashes."""
    caches = {
        "XDG_CACHE_HOME": SCRATCH,
        "MPLCONFIGDIR": SCRATCH / "matplotlib",
        "DVC_SITE_CACHE_DIR": SCRATCH / "dvc",
    }
    for name in ("HOME", "TMPDIR"):
        if not os.access(os.environ.get(name, "/tmp"), os.W_OK | os.X_OK):
            caches[name] = SCRATCH
    return (
        os.environ | {name: str(folder) for name, folder in caches.items()} | {"PYTHONPATH": str(Path.cwd())}
    )


def forget_killed_dvc(presence):
    """DVC keeps a lock while its process number is in use, and every container uses the same numbers."""
    with suppress(OSError):  # Another container is working here, or this file system has no locks.
        fcntl.flock(presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
        Path(".dvc/tmp/rwlock").unlink(missing_ok=True)
    with suppress(OSError):
        fcntl.flock(presence, fcntl.LOCK_SH)


def stop(number, _):
    """As Ctrl-C does, to every process: DVC itself only waits for its stage to end."""
    if number == signal.SIGINT and sys.stdin.isatty():
        return  # The terminal has told them.
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL if number == signal.SIGALRM else signal.SIGINT)
    signal.alarm(GRACE_SECONDS)


def run(command):
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, stop)
    try:
        child = subprocess.Popen(command, env=environment())
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}.")
    while (ended := os.wait())[0] != child.pid:  # As the first process, this one also collects orphans.
        pass
    code = child.returncode = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


if not os.access(".", os.W_OK):
    print(
        f"{Path.cwd()} is not writable. Mount a folder of yours there, and add --user $(id -u).",
        file=sys.stderr,
    )
    sys.exit(2)
SCRATCH.mkdir(exist_ok=True)
provide(LINKED, os.symlink)
provide(COPIED, copy)
with (SCRATCH / "container.lock").open("a+") as presence:
    forget_killed_dvc(presence)
    sys.exit(run(sys.argv[1:]))

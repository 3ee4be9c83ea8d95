"""Tests compute in this process too, so it takes the workers' settings before anything loads."""

import os
import signal
import subprocess
import sys

_PRINT_SETTINGS = (
    "from neuro_repro.bits import *; print(*map('='.join, worker_environment().items()), sep='\\n')"
)
_settings = subprocess.check_output([sys.executable, "-c", _PRINT_SETTINGS], text=True).splitlines()
WORKER_ENVIRONMENT = dict(line.split("=", 1) for line in _settings)
os.environ.update(WORKER_ENVIRONMENT, NEURO_REPRO_TEST_SETTINGS=" ".join(WORKER_ENVIRONMENT))

import hypothesis  # noqa: E402
import pytest  # noqa: E402
from guides import user_environment  # noqa: E402

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def command():
    """Runs `neuro-repro` as a user would: in a new process, without the settings above."""
    environment = user_environment()

    def run(*arguments, code=0, background=False, cwd=None, **variables):
        line = [sys.executable, "-m", "neuro_repro", *map(str, arguments)]
        options = {"env": environment | variables, "cwd": cwd, "text": True}
        if background:
            # A shell's background job ignores Ctrl-C, and so would its children.
            options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
            return subprocess.Popen(line, start_new_session=True, stderr=subprocess.PIPE, **options)
        result = subprocess.run(line, capture_output=True, **options)
        assert result.returncode == code, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run

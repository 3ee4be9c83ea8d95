"""Runs the commands and programs of a page of the docs, as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return [text for kind, _, text in _blocks(page) if kind == language]


def _blocks(page):
    return re.findall(
        r'```(\w+)(?: title="(.*?)")?\n(.*?)```', (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    )


def user_environment():
    """With this Python's commands, and without the workers' settings."""
    settings = os.environ["NEURO_REPRO_TEST_SETTINGS"].split()
    environment = {key: value for key, value in os.environ.items() if key not in settings}
    return environment | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}


def execute(language, text, folder, **variables):
    command = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
    result = subprocess.run(
        [*command, text], cwd=folder, env=user_environment() | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def follow(page, folder):
    """Saves the blocks that have a title, and runs the scripts and whole programs. Gives their outputs."""
    outputs = []
    for language, title, text in _blocks(page):
        if title:
            (folder / title).write_text(text)
        elif language == "sh" or text.startswith("import"):
            outputs.append(execute(language, text, folder, LOKY_MAX_CPU_COUNT="1"))
    return outputs

"""The docs' commands and specs work as printed."""

import re
import shlex
import shutil
from pathlib import Path

from neuro_repro.spec.load import load_experiment

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_transfer_guide(command, tmp_path):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    reports = []
    for program, *arguments in map(shlex.split, blocks("docs/transfer.md", "sh")):
        if program == "cp":
            shutil.copy(*(tmp_path / path for path in arguments))
        elif "Report" in (result := command(*arguments, cwd=tmp_path)).stdout:
            reports.append((tmp_path / "out/mine/report.html").read_text(encoding="utf-8"))
    assert all(words in reports[0] for words in ("jump start", "from scratch", "p holm", "Smoke scale"))
    assert "Place fields (encoder.linear1)" in reports[1]
    assert "already trained" in result.stderr


def test_the_spec_in_the_manual(tmp_path):
    (tmp_path / "spec.yaml").write_text(blocks("docs/specs.md", "yaml")[0])
    assert len(load_experiment(tmp_path / "spec.yaml").variants) == 4

"""The package, installed away from the checkout. The libraries are this environment's."""

import subprocess
import sys

import pytest
from guides import ROOT, execute


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_an_example(tmp_path, source):
    pip, url = [sys.executable, "-m", "pip", "--quiet"], f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, url], check=True)
        (url,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", url], check=True)
    script = """
        python -c 'import neuro_repro; print(neuro_repro.__file__)'
        site/bin/neuro-repro examples
        site/bin/neuro-repro run examples/reward-prediction.yaml --scale smoke --jobs 1
    """
    output = execute("sh", script, tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert all(words in output for words in (str(tmp_path / "site/neuro_repro"), "Report:"))

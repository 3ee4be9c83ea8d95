"""What DVC's pipelines need besides the four stages."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

import loky
import typer
import yaml

from neuro_repro.errors import InputError
from neuro_repro.files import write_text
from neuro_repro.spec.load import load_experiment
from neuro_repro.stages.publish import PUBLISHED, publish
from neuro_repro.stages.record import wanted_recordings
from neuro_repro.stages.run import run_stages
from neuro_repro.workers import Workers, workers

INDEX, SPECS = Path("pipelines/index.yaml"), Path("specs")
INDEX_HEADING = """\
# The specs that dvc.yaml runs. `neuro-repro track specs/NAME.yaml` adds one.
# `kept` are published as version 0.2.0 made them; see docs/reproducibility.md.
"""


def plan(spec: Path, folder: Path) -> None:
    """Writes what each stage takes from a spec, so that an edit reruns only the stages that it affects."""
    experiment = load_experiment(spec)
    wanted = {file for *_, files in wanted_recordings(experiment) for file in files.values()}
    parts = {"train": experiment.settings, "record": sorted(wanted), "analyse": experiment.questions}
    for stage, part in parts.items():
        write_text(folder / f"{stage}.json", json.dumps(part, indent=1) + "\n")


def track(spec: Path) -> None:
    """Add a spec in specs/ to the DVC pipeline."""
    if not INDEX.exists():
        raise InputError(f"{INDEX}: not found. Run track in the root of a neuro-repro checkout.")
    experiment = load_experiment(spec)
    # The name goes into the pipeline's shell commands.
    if spec.resolve().parent != SPECS.resolve() or not re.fullmatch(
        r"[A-Za-z0-9][A-Za-z0-9_-]*\.yaml", spec.name
    ):
        raise InputError(f"{spec}: move it to {SPECS}/NAME.yaml, with a name of letters, digits, - and _.")
    if (plugin := experiment.spec.plugin) and not (SPECS / plugin).resolve().is_relative_to(
        (SPECS / "plugins").resolve()
    ):
        raise InputError(f"{spec}: move its plug-in to {SPECS}/plugins/, where the pipeline notices edits.")
    index = yaml.safe_load(INDEX.read_bytes())
    if spec.stem not in index["published"]:
        agent = experiment.variants[0].phases[0].agent.kind
        for group in ("trained", "analysed"):
            index[group][spec.stem] = {"agent": agent, "tasks": {"dqn": "tabular", "a2c": "towers"}[agent]}
        write_text(INDEX, INDEX_HEADING + yaml.safe_dump(index, default_flow_style=None, sort_keys=False))
    typer.echo(f"`dvc repro plot@{spec.stem}` now writes results/{spec.stem}/report.html.")


def assemble() -> None:
    """Draws the figures that take from several published specs."""
    with workers(1) as pool:
        pool.call("neuro_repro.stages.pages:draw_pages", PUBLISHED, PUBLISHED / "predictive-pages")
        pool.call("neuro_repro.stages.recipes:draw_recipes", PUBLISHED, PUBLISHED / "towers-recipes")


def smoke(specs: list[Path]) -> None:
    """Runs and publishes specs at smoke scale. Each core keeps its worker, which is slow to start."""

    def run(spec: Path) -> None:
        out, pool = Path("results", spec.stem), idle.get()
        try:
            run_stages(load_experiment(spec, "smoke"), out, pool)
        finally:
            idle.put(pool)
        publish(out, PUBLISHED / spec.stem)

    idle: SimpleQueue[Workers] = SimpleQueue()
    cores = min(loky.cpu_count(), len(specs))
    with ThreadPoolExecutor(cores) as threads, ExitStack() as pools:
        for _ in range(cores):
            idle.put(pools.enter_context(workers(1)))
        list(threads.map(run, specs))

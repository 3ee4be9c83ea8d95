"""What DVC's pipelines need besides the four stages."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

import typer
import yaml

from neuro_repro.errors import InputError
from neuro_repro.files import write_text
from neuro_repro.fingerprint import fingerprint
from neuro_repro.machine import default_jobs
from neuro_repro.pipeline.publish import PUBLISHED, publish
from neuro_repro.pipeline.run import run_stages
from neuro_repro.spec.load import load_experiment
from neuro_repro.training.store import kind_modules, training_code
from neuro_repro.workers import Workers, workers

INDEX, SPECS = Path("pipelines/index.yaml"), Path("specs")
TRACKED = "  <<: *papers\n"  # the line of the index below which users' specs stand


def plan(spec: Path, folder: Path) -> None:
    """Writes what each stage takes from a spec and from the code. DVC runs a stage again if that changes."""
    from neuro_repro.pipeline.record import recorded_files, wanted_recordings

    experiment = load_experiment(spec)
    kinds = [module for variant in experiment.variants for module in kind_modules(variant.phases)]
    both = [*kinds, *(module for analysis in experiment.analyses for module in analysis.modules())]
    tables = {"pipeline/train.py": fingerprint([f"{__package__}.train"])["pipeline/train.py"]}
    recordings = recorded_files(wanted_recordings(experiment, folder), folder)
    parts = {
        "train": (experiment.settings, training_code(*kinds) | tables),
        "record": (recordings, fingerprint([f"{__package__}.record", *both])),
        "analyse": (experiment.questions, fingerprint([f"{__package__}.analyse.stage", *both])),
    }
    for stage, (settings, code) in parts.items():
        write_text(folder / f"{stage}.json", json.dumps(settings, indent=1) + "\n")
        write_text(folder / f"{stage}-code.json", json.dumps(code, indent=1) + "\n")


def track(spec: Path) -> None:
    """Add a spec in specs/ to the DVC pipeline."""
    if not INDEX.exists():
        raise InputError(f"{INDEX}: not found. Run track in the root of a neuro-repro checkout.")
    experiment = load_experiment(spec)
    # The name goes into the pipeline's shell commands.
    is_plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*\.yaml", spec.name)
    if spec.resolve().parent != SPECS.resolve() or not is_plain:
        raise InputError(f"{spec}: move it to {SPECS}/NAME.yaml, with a name of letters, digits, - and _.")
    for what, file in {"plug-in": experiment.spec.plugin, "`start_from`": experiment.spec.start_from}.items():
        if file and not (SPECS / file).resolve().is_relative_to((SPECS / "plugins").resolve()):
            raise InputError(
                f"{spec}: move its {what} to {SPECS}/plugins/, where the pipeline notices edits."
            )
    index = INDEX.read_text(encoding="utf-8")
    if spec.stem not in yaml.safe_load(index)["analysed"]:
        write_text(INDEX, index.replace(TRACKED, f'{TRACKED}  "{spec.stem}":\n'))
    typer.echo(f"`dvc repro plot@{spec.stem}` now writes results/{spec.stem}/report.html.")


def assemble() -> None:
    """Draws the figures that take from several published specs."""
    with workers(1) as pool:
        pool.call(_assemble)


def _assemble() -> None:
    from neuro_repro.pipeline import pages, recipes  # Only workers load matplotlib.

    pages.draw_pages(PUBLISHED, PUBLISHED / "predictive-pages")
    recipes.draw_recipes(PUBLISHED, PUBLISHED / "towers-recipes")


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
    cores = min(default_jobs(), len(specs))
    with ThreadPoolExecutor(cores) as threads, ExitStack() as pools:
        for _ in range(cores):
            idle.put(pools.enter_context(workers(1)))
        list(threads.map(run, specs))

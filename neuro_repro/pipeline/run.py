"""The four stages of an experiment, in order."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path

from neuro_repro.pipeline.outputs import locked
from neuro_repro.pipeline.plot import load_style, plot_stage
from neuro_repro.pipeline.train import check_trained, train_stage
from neuro_repro.spec.experiment import Experiment, slug
from neuro_repro.training.cluster import cluster
from neuro_repro.training.store import Store
from neuro_repro.workers import Workers


class Stage(StrEnum):
    train = "train"
    record = "record"
    analyse = "analyse"
    plot = "plot"


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


class Logger(StrEnum):
    csv = "csv"
    tensorboard = "tensorboard"


def default_folder(experiment: Experiment) -> Path:
    scale = "" if experiment.scale == "standard" else f"-{experiment.scale}"
    return Path("out", slug(experiment.spec.name + scale))


def run_stages(
    experiment: Experiment,
    out: Path,
    pool: Workers,
    stage: Stage | None = None,
    store: Path | None = None,
    device: Device = Device.cpu,
    scheduler: str | None = None,
    style: Path | None = None,
    logger: Logger | None = None,
) -> None:
    look = load_style(style, pool)
    with locked(out):
        if stage in (None, Stage.train):
            kept = Store((store or out / ".store").absolute(), device.value)
            with cluster(scheduler, kept) if scheduler else nullcontext(pool) as trainers:
                train_stage(experiment, out, kept, trainers, logger and logger.value)
        if stage in (Stage.record, Stage.analyse):
            check_trained(experiment, out)
        if stage in (None, Stage.record):
            _record(experiment, out, pool)
        if stage in (None, Stage.analyse):
            pool.call(_analyse, experiment, out)
        if stage in (None, Stage.plot):
            plot_stage(out, pool, look)


# These two load pandas, which `--help` and training do not need.
def _record(experiment: Experiment, out: Path, pool: Workers) -> None:
    from neuro_repro.pipeline.record import record_stage

    record_stage(experiment, out, pool)


def _analyse(experiment: Experiment, out: Path) -> None:
    from neuro_repro.pipeline.analyse.stage import analyse_stage

    analyse_stage(experiment, out)

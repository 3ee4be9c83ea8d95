"""Something that differs from what was published, and the pipeline's stage that made it."""

from pathlib import Path
from typing import NamedTuple

from neuro_repro.pipeline.publish import AGENTS, PUBLISHED, RECORDINGS

STAGES = ("plan", "train", "train-towers", "record", "analyse", "plot", "claims", "verify")


class Problem(NamedTuple):
    stage: str
    text: str

    @property
    def order(self) -> int:
        return STAGES.index(self.stage.partition("@")[0])

    @classmethod
    def of_file(cls, path: Path, text: str) -> "Problem":
        if path.parent == AGENTS:
            stage = f"train-towers@{path.stem.rpartition('-')[2]}"
        elif path.parent == PUBLISHED:
            stage = "claims"
        else:
            by_suffix = "plot" if path.suffix in (".png", ".pdf") else "analyse"
            by_name = {"runs.csv": "train", RECORDINGS: "record"}
            stage = f"{by_name.get(path.name, by_suffix)}@{path.parts[1]}"
        return cls(stage, f"{path.as_posix()} {text}")

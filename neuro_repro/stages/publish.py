"""Gathers the results of the papers' specs into the folder that is published."""

import shutil
from pathlib import Path

from neuro_repro.stages.outputs import read_rows, write_rows

PUBLISHED = Path("paper_figures")


def publish(out: Path, target: Path) -> None:
    shutil.copytree(out / "figures", target, dirs_exist_ok=True)
    shutil.copytree(out / "tables/seeds", target / "seeds", dirs_exist_ok=True)
    for table in ("runs.csv", "tables/claims.csv", "tables/tests.csv"):
        shutil.copyfile(out / table, target / Path(table).name)


def gather_claims() -> None:
    claims = [row for path in PUBLISHED.glob("*/claims.csv") for row in read_rows(path)]
    write_rows(
        PUBLISHED / "claims.csv",
        list(claims[0]),
        sorted(claims, key=lambda row: (row["paper"], row["panel"])),
    )

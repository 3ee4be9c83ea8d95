"""The checks where bits are not promised. Training amplifies rounding, so whole runs cannot be compared."""

from collections.abc import Iterator

import numpy as np

from neuro_repro.pipeline.verify.problems import Problem
from neuro_repro.pipeline.verify.redraw import redrawn
from neuro_repro.pipeline.verify.reference import Reference, claims_now, hashes_now
from neuro_repro.pipeline.verify.retrain import Trained, retrained, starts
from neuro_repro.workers import Workers

CLAIM_MARGIN, PIXEL_SHARE, LOSS_SHARE = 0.02, 0.0001, 0.1
NOTICE = f"""\
Bits are promised only on a CPU with AVX2, under x86-64 Linux. For other work, numbers are compared:
  each claim's 95% interval must come within {CLAIM_MARGIN} of the published one;
  a redrawn PNG may differ visibly in {PIXEL_SHARE:.2%} of its pixels;
  early in training, value losses and the weights' change must be within {LOSS_SHARE:.0%} of the record."""


def wrong_files(reference: Reference) -> Iterator[Problem]:
    hashes = hashes_now()
    same = sum(hashes.get(path) == digest for path, digest in reference.hashes.items())
    print(f"{same} of {len(reference.hashes)} files match their hashes. In a clone as it came, all should.")
    for path in sorted(reference.hashes.keys() - hashes.keys()):
        yield Problem.of_file(path, "is missing")
    found = claims_now()
    for key, published in reference.claims.items():
        then, now = ([float(text) for text in texts if text] for texts in (published, found.get(key, [])))
        if then and not (
            now and min(now) - CLAIM_MARGIN <= max(then) and min(then) <= max(now) + CLAIM_MARGIN
        ):
            spec, _, panel = key.partition("/")
            yield Problem(f"analyse@{spec}", f"claim {panel} has the value and interval {now}, not {then}")


def wrong_figures(pool: Workers) -> Iterator[Problem]:
    from PIL import Image

    for figure, again in redrawn(pool, ".png"):
        with Image.open(figure) as published, Image.open(again) as new:
            first, second = (np.asarray(image.convert("RGB"), int) for image in (published, new))
        if first.shape != second.shape or (abs(first - second) > 32).any(2).mean() > PIXEL_SHARE:
            yield Problem.of_file(figure, "looks different when redrawn from its table")


def wrong_runs(reference: Reference, device: str, pool: Workers) -> Iterator[Problem]:
    runs = list(starts())
    for run, result in zip(runs, retrained(runs, device, pool), strict=True):
        recorded = Trained(**reference.starts[run.label])
        then, now = (
            [*(float(row["value_loss"] or 0) for row in trained.log), *trained.moved.values()]
            for trained in (recorded, result)
        )
        if len(then) != len(now) or not np.allclose(now, then, rtol=LOSS_SHARE, atol=0):
            yield Problem(run.stage, f"{run.label} has the value losses and changes {now}, not {then}")

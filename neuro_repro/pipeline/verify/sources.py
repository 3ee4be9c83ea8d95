"""Checks that the specs are those that were published, and that the list of hashes is whole."""

from collections.abc import Iterator

from neuro_repro.errors import InputError
from neuro_repro.pipeline.verify.problems import Problem
from neuro_repro.pipeline.verify.reference import HASHES, Reference, file_counts, spec_digests
from neuro_repro.pipeline.verify.retrain import spec_path

PARTS = {"train": "settings or seeds", "analyse": "analyses, claims or description"}


def wrong_specs(reference: Reference) -> Iterator[Problem]:
    for name, published in reference.specs.items():
        try:
            now = spec_digests(name)
        except InputError as error:
            yield Problem(f"plan@{name}", str(error))
            continue
        for stage, part in PARTS.items():
            if now[stage] != published[stage]:
                yield Problem(
                    f"{stage}@{name}", f"{spec_path(name).as_posix()} has other {part} than were published"
                )


def missing_hashes(reference: Reference) -> Iterator[Problem]:
    listed = file_counts(reference.hashes)
    for folder in sorted(listed.keys() | reference.file_counts.keys()):
        if (now := listed.get(folder, 0)) != (then := reference.file_counts.get(folder, 0)):
            yield Problem(
                "verify", f"{HASHES.as_posix()} lists {now} files in {folder}, and {then} were published"
            )

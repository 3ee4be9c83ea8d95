"""`neuro-repro accumulation`: the analyses after Nieh et al., on a user's own recording."""

from pathlib import Path

from neuro_repro.analyses.choice_sequences import ChoiceSequences
from neuro_repro.analyses.common.study import OneRecording
from neuro_repro.analyses.evidence_weights import EvidenceWeights
from neuro_repro.analyses.joint_fields import JointFields
from neuro_repro.errors import InputError
from neuro_repro.pipeline.reading import prepared
from neuro_repro.pipeline.report import Report
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.load import load_recording
from neuro_repro.recording.readers.request import Request
from neuro_repro.tables import shown
from neuro_repro.workers import report

RUN = {"condition": "default", "phase": "", "seed": 0, "checkpoint": 0}


def accumulation_stage(path: Path, request: Request, out: Path) -> None:
    """The request's variables are the position, the evidence and the choice."""
    page = Report()
    try:
        samples, read = prepared(load_recording(path, request), smooth=0, is_sequence=True)
        report("\n".join(read))
        variables = dict(zip(EvidenceWeights.needs, samples.variables.values(), strict=True))
        if labelled := [
            name for name in request.variables[:2] if name in samples.labels or name in samples.angles
        ]:
            raise InputError(f"--variables: {labelled[0]!r} must hold plain numbers. Is the order right?")
        for analysis in (EvidenceWeights(), ChoiceSequences(), JointFields()):
            recording = analysis.tidied(Recording(samples.activity, samples.trial, variables))
            found = analysis.of(iter([(RUN, recording)]), OneRecording(), path.name)
            measures = page.tables[f"{analysis.kind}.csv"] = found.samples.drop(columns=list(RUN))
            found.chart.series = ["default"]
            caption = f"File: {analysis.kind}.csv."
            page.add_figure(analysis.kind, found.chart, found.table, summary=shown(measures), caption=caption)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    name = f"Evidence, choice and position in {path.name}"
    page.write(out, "accumulation", name=name, read=read, description="", size="", warnings=[])

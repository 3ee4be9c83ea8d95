"""What the towers' analyses ask to be recorded."""

from collections.abc import Iterator, Sequence

import numpy as np

from neuro_repro.recording.format import Recording
from neuro_repro.recording.layers import untrained_twin
from neuro_repro.recording.play import play_episodes, play_steps
from neuro_repro.spec.towers_analyses import ActivityAnalysis, Behaviour
from neuro_repro.training.checkpoint import Checkpoint


def record(
    checkpoint: Checkpoint, analyses: Sequence[ActivityAnalysis | Behaviour]
) -> Iterator[tuple[str, Recording]]:
    """Both layers are recorded in one go, so this may give more than was asked for."""
    for untrained, agent in ((False, checkpoint), (True, untrained_twin(checkpoint))):
        done = set()
        for analysis in analyses:
            if isinstance(analysis, Behaviour):
                (name,) = analysis.recordings
                if analysis.untrained == untrained and name not in done:
                    rows = play_episodes(agent, range(analysis.trials), agent.seed)
                    variables = {key: np.array([row[key] for row in rows]) for key in rows[0]}
                    done.add(name)
                    yield (
                        name,
                        Recording(np.empty((len(rows), 0), np.float32), variables.pop("episode"), variables),
                    )
            elif analysis.recording_of(analysis.layer, untrained) in set(analysis.recordings) - done:
                for layer, recording in play_steps(
                    agent, ("encoder", "core"), analysis.steps, agent.seed
                ).items():
                    done.add(analysis.recording_of(layer, untrained))
                    yield analysis.recording_of(layer, untrained), recording

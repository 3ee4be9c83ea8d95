"""An agent with fixed weights at play: for tests, for recordings, and in a phase with `learn: false`."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from neuro_repro.spec.agent import Actor
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.task import Env, Moment
from neuro_repro.streams import stream

Ending = tuple[float, dict[str, Any], int]  # an episode's return, last `info` and length


def play_trial(env: Env, actor: Actor, seed: int, trial: int) -> Iterator[Moment]:
    """A trial depends on the seed and its number alone."""
    env.np_random, random = stream(seed, f"test/trials/{trial}"), stream(seed, f"test/actions/{trial}")
    frame, info = env.reset()
    is_start, has_ended = True, False
    while not has_ended:
        action = actor.act(frame, is_start, random)
        next_frame, reward, terminated, truncated, next_info = env.step(action)
        yield Moment(trial, frame, info, action, float(reward), next_info)
        frame, info, is_start, has_ended = next_frame, next_info, False, terminated or truncated


def endings(agent: Checkpoint, episodes: range, seed: int, as_trained: bool = False) -> Iterator[Ending]:
    """In the task's `test_env`, or `as_trained` in the one that training uses."""
    task, actor = agent.phase.env, agent.actor()
    if agent.phase.agent.is_memoryless and task.states:
        # A greedy episode is decided by its start, so each start is played once.
        mdp = task.mdp(agent.seed)
        scores, rewards, steps = mdp.greedy_episodes(actor.best_actions(mdp.images))
        for episode in episodes:
            start = stream(seed, f"test/trials/{episode}").choice(len(scores))
            yield float(rewards[start]), {"score": float(scores[start])}, int(steps[start])
        return
    with closing(task.make(agent.seed)) if as_trained else task.test_env(agent.seed) as env:
        for episode in episodes:
            moments = list(play_trial(env, actor, seed, episode))
            yield round(sum(moment.reward for moment in moments), 9), moments[-1].next_info, len(moments)

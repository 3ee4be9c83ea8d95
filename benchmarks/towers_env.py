"""Times the towers environment alone, and counts how often its frames and patches repeat.

Run with: python benchmarks/towers_env.py
"""

import time

import gymnasium
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuro_repro.streams import stream
from neuro_repro.tasks.towers.batch import TowersBatch
from neuro_repro.tasks.towers.task import Towers

ENVS, ROLLOUT = 20, 256
POLICIES = {"random": [1 / 3, 1 / 3, 1 / 3], "mostly forward": [0.9, 0.05, 0.05]}


def draw_actions(policy: str, *shape: int) -> np.ndarray:
    return stream(0, "actions").choice(3, shape, p=POLICIES[policy])


def new_batch() -> TowersBatch:
    return TowersBatch(Towers(), [stream(0, f"env {env}") for env in range(ENVS)])


def single_speed(renderer: str, steps: int) -> float:
    actions = draw_actions("mostly forward", steps)
    with gymnasium.make("neuro_repro/Towers-v0", renderer=renderer) as env:
        env.reset(seed=0)
        env.step(0)
        start = time.process_time()
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()
        return steps / (time.process_time() - start)


def batch_speed(steps: int) -> float:
    batch, actions = new_batch(), draw_actions("mostly forward", steps, ENVS)
    start = time.process_time()
    for row in actions:
        batch.step(row)
        batch.frames()
    return actions.size / (time.process_time() - start)


def distinct(images: np.ndarray) -> np.ndarray:
    unique = dict.fromkeys(image.tobytes() for image in images)
    return np.frombuffer(b"".join(unique), np.uint8).reshape(-1, *images.shape[1:])


def repeats(policy: str) -> tuple[int, int]:
    """Distinct frames and first-layer patches in a rollout, once the trials have drifted out of step."""
    batch, frames = new_batch(), []
    for step, row in enumerate(draw_actions(policy, 11 * ROLLOUT, ENVS)):
        batch.step(row)
        if step >= 10 * ROLLOUT:
            frames.append(batch.frames())
    unique = distinct(np.concatenate(frames))
    patches = sliding_window_view(unique, (8, 8), axis=(1, 2))[:, ::2, ::2]
    return len(unique), len(distinct(patches.reshape(-1, 8, 8)))


def main() -> None:
    print("Steps per CPU-second, frames included")
    print(f"  Gymnasium, PyBullet    {single_speed('pybullet', 1000):9,.0f}")
    print(f"  Gymnasium, ray caster  {single_speed('raycast', 20_000):9,.0f}")
    print(f"  batch of {ENVS}            {batch_speed(10_000):9,.0f}")
    print(f"Distinct in a rollout of {ENVS} x {ROLLOUT} steps")
    for policy in POLICIES:
        frames, patches = repeats(policy)
        print(f"  {policy:15} {frames:6,} frames {patches:8,} patches (8 x 8, stride 2)")


if __name__ == "__main__":
    main()

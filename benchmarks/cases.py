"""What the benchmark times. Each function prepares its input in the current folder, and gives the calls."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from mind import TRIAL_STEPS, place_cells

from neuro_repro import Recording
from neuro_repro.spec.load import load_experiment
from neuro_repro.tasks.grid.task import OPEN_ARENA

ROOT = Path(__file__).resolve().parents[1]
AGENT = str(ROOT / "checkpoints/towers-0.safetensors")
PREDICTIVE = {"kind": "dqn", "losses": {"positive": {"weight": 0.01}, "negative": {"weight": 0.1}}}
ARENA = {"kind": "grid", "map": OPEN_ARENA, "goal": "random", "pixels": "scrambled"}
BIG_MAZE = {"kind": "grid", "map": "\n".join(["." * 25] * 25), "goal": "random"}


@dataclass(frozen=True)
class Case:
    size: str
    command: list
    call: str  # Python, in which `out` is a new folder
    baselines: dict = field(default_factory=dict)  # by name: a function of plain.py, and its arguments
    warm_up: str = ""  # a small call that loads what `call` needs; by default the call itself
    unit: str = ""  # the column of runs.csv whose total a baseline's speed is applied to


def write_spec(spec):
    Path("spec.yaml").write_text(json.dumps({"name": "benchmark", **spec}))


def training(seeds, length, env, agent=PREDICTIVE, **rest):
    key, unit = ("episodes", "updates") if agent["kind"] == "dqn" else ("steps", "env_steps")
    write_spec({"seeds": seeds, "agent": agent, "env": env, "phases": [{"name": "a", key: length}], **rest})
    tiny = {"seeds": 1, f"phases.0.{key}": 2} | ({"env.time_limit": 100} if env["kind"] == "t_maze" else {})
    peers = {"plain torch": "torch", "SB3": "sb3"}
    if env["kind"] == "gymnasium":
        del peers["plain torch"]
    return Case(
        f"{seeds} x {length:,} {key}",
        ["run", "spec.yaml", "--out", "out"],
        "run('spec.yaml', out)",
        {name: [f"{peer}_{agent['kind']}", "spec.yaml"] for name, peer in peers.items()},
        f"run(load_spec('spec.yaml', set={tiny}), out)",
        unit,
    )


def like(name, seeds, length, variant=-1):
    """With an agent of one of the shipped specs."""
    phase = load_experiment(ROOT / f"specs/{name}.yaml").variants[variant].phases[0]
    return training(seeds, length, phase.env.as_written(), phase.agent.as_written())


def trained_policy(steps):
    """Goes on from a shipped agent, which sees more distinct frames than a new one, at a tiny rate."""
    agent = {"kind": "a2c", "learning_rate": 1e-9}
    return training(1, steps, {"kind": "towers"}, agent, start_from=AGENT)


def own_loss(seeds, episodes):
    agent = {"kind": "dqn", "losses": {"reward_prediction": {"weight": 1}}}
    return training(seeds, episodes, ARENA, agent, plugin=str(ROOT / "specs/examples/reward_prediction.py"))


def lesions(seeds):
    """After one episode of training, which the baseline is spared. Such an agent plays the longest."""
    case = training(seeds, 1, ARENA, analyses=[{"kind": "lesion"}])
    return Case(
        f"{seeds} x 13 lesions",
        case.command,
        case.call,
        {"plain torch": ["lesions", "spec.yaml"]},
        case.warm_up,
    )


def evaluation(episodes):
    return Case(
        f"{episodes} trials",
        ["evaluate", AGENT, "--episodes", episodes, "--out", "out"],
        f"evaluate({AGENT!r}, {episodes})",
        {"plain torch": ["play", AGENT, 225 * episodes]},
        f"evaluate({AGENT!r}, 1)",
    )


def recording(steps):
    return Case(
        f"{steps:,} steps",
        ["record", AGENT, "--steps", steps, "--out", "out"],
        f"record({AGENT!r}, 'core', {steps})",
        {"plain torch": ["play", AGENT, steps]},
        f"record({AGENT!r}, 'core', 1)",
    )


def save_cells(name, steps, units):
    time, random = np.arange(steps), np.random.default_rng(units)
    variables = {"position": time % TRIAL_STEPS, "evidence": random.integers(10, size=steps // 25).repeat(25)}
    Recording(place_cells(steps, units, 0.04), time // TRIAL_STEPS, variables).save(Path(name))


def comparison(steps):
    for name, size, units in (("a.npz", steps, 180), ("b.npz", steps, 100), ("tiny.npz", 1000, 10)):
        save_cells(name, size, units)
    return Case(
        f"{steps:,} steps",
        ["compare", "a.npz", "b.npz", "--variables", "position,evidence", "--out", "out"],
        "compare('a.npz', 'b.npz', 'position,evidence', out)",
        {"pandas and scipy": ["compare", "a.npz", "b.npz"]},
        "compare('tiny.npz', 'tiny.npz', 'position', out)",
    )


def export(steps):
    save_cells("a.npz", steps, 180)
    return Case(
        f"{steps:,} steps",
        ["export", "a.npz", "a.nwb"],
        "export_nwb('a.npz', out + '.nwb')",
        {"pynwb, activity only": ["export", "a.npz"]},
    )


def manifold(steps):
    """The command also fits controls and decoders, and draws; the API and the baseline only embed."""
    save_cells("a.npz", steps, 180)
    fit = "r = Recording.load('a.npz'); MIND(3).fit_transform(r.activity[:{0}], groups=r.trial[:{0}])"
    return Case(
        f"{steps:,} steps",
        ["manifold", "a.npz", "--trials", "trial", "--dims", "3", "--out", "out"],
        fit.format(steps),
        {"scikit-learn's Isomap": ["embed", "a.npz"]},
        fit.format(200),
    )


def checking(points):
    sweep = {"agent.learning_rate": [1e-6 * (point + 1) for point in range(points)]}
    write_spec({"agent": PREDICTIVE, "env": ARENA, "phases": [{"name": "a", "episodes": 1}], "sweep": sweep})
    return Case(
        f"{points:,} settings",
        ["check", "spec.yaml"],
        "load_spec('spec.yaml')",
        {"PyYAML alone": ["read", "spec.yaml"]},
    )


CASES = {
    "dqn-small": partial(training, 1, 100, ARENA),
    "dqn-large": partial(training, 32, 100, ARENA),
    "dqn-long": partial(training, 48, 300, ARENA),
    "big-maze": partial(training, 24, 20, BIG_MAZE),
    "ring": partial(training, 16, 40, {"kind": "ring"}),
    "corridor": partial(training, 16, 20, {"kind": "corridor"}),
    "t-maze": partial(like, "predictive-4i", 16, 4),
    "own-loss-small": partial(own_loss, 1, 30),
    "own-loss-large": partial(own_loss, 32, 40),
    "towers-small": partial(training, 1, 25_600, {"kind": "towers"}, {"kind": "a2c"}),
    "towers-large": partial(training, 1, 204_800, {"kind": "towers"}, {"kind": "a2c"}),
    "towers-trained": partial(trained_policy, 204_800),
    "minigrid-dqn-small": partial(like, "examples/minigrid-dqn", 1, 10),
    "minigrid-dqn-large": partial(like, "examples/minigrid-dqn", 1, 200),
    "minigrid-a2c-small": partial(like, "examples/minigrid-a2c", 1, 5000),
    "minigrid-a2c-large": partial(like, "examples/minigrid-a2c", 1, 50_000),
    "cartpole-small": partial(like, "examples/cartpole", 1, 20_000),
    "cartpole-large": partial(like, "examples/cartpole", 16, 100_000),
    "cartpole-long": partial(like, "examples/cartpole", 16, 200_000),
    "neurogym-small": partial(like, "examples/decision", 1, 20_000, variant=1),  # the LSTM, as SB3 has
    "neurogym-large": partial(like, "examples/decision", 16, 100_000, variant=1),
    "neurogym-long": partial(like, "examples/decision", 16, 200_000, variant=1),
    "towers-predictive": partial(like, "towers-predictive", 1, 102_400),
    "lesion-small": partial(lesions, 1),
    "lesion-large": partial(lesions, 32),
    "evaluate-small": partial(evaluation, 10),
    "evaluate-large": partial(evaluation, 200),
    "record-small": partial(recording, 2000),
    "record-large": partial(recording, 50_000),
    "compare-small": partial(comparison, 10_000),
    "compare-large": partial(comparison, 200_000),
    "export-small": partial(export, 10_000),
    "export-large": partial(export, 200_000),
    "manifold-small": partial(manifold, 2000),
    "manifold-large": partial(manifold, 10_000),
    "check-small": partial(checking, 1),
    "check-large": partial(checking, 1000),
}

"""Times whole `neuro-repro run` commands, report included, beside the plain implementations.

All processes' CPU time counts. The kernels are compiled beforehand, as they are after the first run.
Run with: python benchmarks/training.py [CASE...]
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from neuro_repro.envs.tabular.grid import OPEN_ARENA
from neuro_repro.spec.load import load_experiment

PREDICTIVE = {"kind": "dqn", "losses": {"positive": {"weight": 0.01}, "negative": {"weight": 0.1}}}
FOUR_ROOMS = "\n".join(
    [
        "#" * 13,
        *(["#.....#.....#"] * 2 + ["#...........#"] + ["#.....#.....#"] * 2),
        "###.#####.###",
        *(["#.....#.....#"] * 2 + ["#...........#"] + ["#.....#.....#"] * 2),
        "#" * 13,
    ]
)


def dqn(seeds, episodes, **env):
    return {"seeds": seeds, "agent": PREDICTIVE, "env": env, "phases": [{"name": "a", "episodes": episodes}]}


def paper_spec(name, seeds, episodes):
    """With the predictive agent of one of the paper's specs."""
    phase = load_experiment(Path(__file__).parents[1] / f"specs/{name}.yaml").variants[-1].phases[0]
    return dqn(seeds, episodes, **phase.essentials["env"]) | {"agent": phase.essentials["agent"]}


def maze(rows, pixels):
    return {"kind": "grid", "map": rows, "goal": "random", "pixels": pixels}


CASES = {
    "arena": dqn(32, 300, **maze(OPEN_ARENA, "scrambled")),
    "one-seed": dqn(1, 300, **maze(OPEN_ARENA, "scrambled")),
    "four-rooms": dqn(32, 150, **maze(FOUR_ROOMS, "plain")),
    "ring": dqn(16, 100, kind="ring"),
    "corridor": dqn(16, 60, kind="corridor"),
    "t-maze": paper_spec("predictive-4i", 16, 4),
    "towers": {
        "seeds": 1,
        "agent": {"kind": "a2c"},
        "env": {"kind": "towers"},
        "phases": [{"name": "a", "steps": 512_000}],
    },
}


def run(spec, out, *options):
    """Returns the CPU seconds of all processes, and the gigabytes of the largest."""
    command = [sys.executable, "-m", "neuro_repro", "run", spec, "--out", out, *options]
    _, status, usage = os.wait4(
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
    )
    if status:
        sys.exit(f"{spec} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def peer(name, spec):
    command = [sys.executable, Path(__file__).with_name("plain.py"), name, spec]
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[-1])


def main():
    print("| Case | Per CPU-second | Plain torch | Ratio | Stable-Baselines3 | Ratio | Largest process |")
    for name in sys.argv[1:] or CASES:
        with TemporaryDirectory() as folder:
            spec, out = Path(folder, "spec.yaml"), Path(folder, "out")
            spec.write_text(json.dumps({"name": name, **CASES[name]}))
            run(spec, out, "--scale", "smoke", "--stage", "train", "--jobs", "1")
            seconds, gigabytes = run(spec, out)
            unit = "env_steps" if CASES[name]["agent"]["kind"] == "a2c" else "updates"
            with (out / "runs.csv").open() as file:
                ours = sum(int(row[unit]) for row in csv.DictReader(file)) / seconds
            peers = " | ".join(
                f"{speed:.0f} | {ours / speed:.0f}x" for speed in (peer("torch", spec), peer("sb3", spec))
            )
        print(f"| {name} | {ours:,.0f} {unit} | {peers} | {gigabytes:.1f} GB |", flush=True)


if __name__ == "__main__":
    main()

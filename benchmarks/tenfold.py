"""Time and memory of commands at their usual size, and at about ten times that.

Run with: python benchmarks/tenfold.py
"""

import os
from contextlib import chdir
from tempfile import TemporaryDirectory

from cases import AGENT, ARENA, training
from features import command_seconds

ANALYSES = [{"kind": "learning_curve"}, {"kind": "place_fields"}, {"kind": "latent_map"}]


def seeds(count):
    return [training(count, 8, ARENA, analyses=ANALYSES).command]


def maze(side):
    """With a short time limit, episodes are about as long in both."""
    rows = ["#" * (side + 2), *["#" + "." * side + "#"] * side, "#" * (side + 2)]
    return [training(16, 20, ARENA | {"map": "\n".join(rows), "time_limit": 50}, analyses=ANALYSES).command]


def steps(count):
    return [
        ["record", AGENT, "--steps", count, "--out", "."],
        ["compare", "core.npz", "core.npz", "--variables", "position,evidence"],
        ["export", "core.npz", "core.nwb"],
    ]


if __name__ == "__main__":
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    for commands, sizes in {seeds: (45, 450), maze: (8, 25), steps: (50_000, 500_000)}.items():
        for size in sizes:
            with TemporaryDirectory() as folder, chdir(folder):
                for command in commands(size):
                    seconds, gigabytes = command_seconds(command)
                    print(
                        f"{commands.__name__} {size:,}, {command[0]}: {seconds:.1f} s, {gigabytes:.2f} GB",
                        flush=True,
                    )

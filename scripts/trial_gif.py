"""Animates the first test trial of a towers agent: its view, a map, and the evidence so far.

Run with: python scripts/trial_gif.py CHECKPOINT GIF
"""

import sys
from pathlib import Path

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from neuro_repro.agents.play import play_trial
from neuro_repro.figures.style import BLUE, GREY, INK, RC, VERMILION
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.tasks.towers import scene
from neuro_repro.tasks.towers.env import TowersEnv

FRAME_MILLISECONDS, PAUSE_MILLISECONDS = 50, 2000


def animate(checkpoint, target):
    env = TowersEnv("pybullet", **checkpoint.phase.env.model_dump())
    moments = list(play_trial(env, checkpoint.actor(), seed=0, trial=0))
    frames, steps = [moment.frame for moment in moments], pd.DataFrame(moment.info for moment in moments)
    with matplotlib.style.context(["default", RC]):
        figure = Figure((7.2, 2.1), dpi=100, layout="constrained")
        axes = figure.subplot_mosaic([["view", "map"], ["view", "evidence"]], width_ratios=[1, 2.6])
        view = axes["view"].imshow(frames[0], cmap="gray", vmin=0, vmax=255, interpolation="nearest")
        axes["view"].set(title="What the agent sees", xticks=[], yticks=[])
        for runs_along, place, *span in scene.walls(checkpoint.phase.env.length):
            axes["map"].plot(
                *((span, [place] * 2) if runs_along else ([place] * 2, span)), color=GREY, linewidth=1
            )
        side, along = env.towers.nonzero()
        across = (2 * side - 1) * scene.HALF_WIDTH
        axes["map"].scatter(along, across, c=np.where(across > 0, VERMILION, BLUE), marker="s", s=9, zorder=3)
        axes["map"].set(yticks=[-10, 10], yticklabels=["left", "right"], ylim=(16, -16), xticks=[])
        axes["map"].spines[:].set_visible(False)
        axes["evidence"].axhline(0, color=GREY, linewidth=0.5)
        reach = abs(steps["evidence"]).max() + 1
        axes["evidence"].set(
            xlim=axes["map"].get_xlim(),
            ylim=(reach, -reach),
            xlabel="Position (cm)",
            ylabel="Right minus\nleft towers",
        )
        (path,) = axes["map"].plot([], [], color=INK, linewidth=0.8, marker="o", markevery=[-1])
        (count,) = axes["evidence"].plot([], [], color=INK, drawstyle="steps-post")

        canvas, pictures = FigureCanvasAgg(figure), []
        for step, frame in enumerate(frames):
            so_far = steps[: step + 1]
            view.set_data(frame)
            path.set_data(so_far["position"], so_far["lateral"])
            count.set_data(so_far["position"].cummax(), so_far["evidence"])
            canvas.draw()
            figure.set_layout_engine("none")  # Laid out once, the panels stay still.
            pictures.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = pictures[-1].quantize(48)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    durations = [FRAME_MILLISECONDS] * len(rest) + [PAUSE_MILLISECONDS]
    first.save(target, save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    animate(Checkpoint.load(Path(sys.argv[1])), sys.argv[2])

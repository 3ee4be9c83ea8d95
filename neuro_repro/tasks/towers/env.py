"""The accumulating-towers task as a Gymnasium environment."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from neuro_repro.tasks.towers.raycast import RayCaster
from neuro_repro.tasks.towers.rules import ACTIONS, HEADINGS, Trials
from neuro_repro.tasks.towers.scene import FRAME_SIZE
from neuro_repro.tasks.towers.task import HAS_PYBULLET, Towers

if TYPE_CHECKING:
    from neuro_repro.tasks.towers.bullet import BulletCamera

Frame = NDArray[np.uint8]


class TowersEnv(gymnasium.Env[Frame, Any]):
    """Walk down a corridor, then turn to the side on which more towers appeared.

    Keyword arguments are the fields of `Towers`. See docs/towers-task.md.
    With `frames_remembered`, PyBullet does not draw again a scene that is among that many recent ones.

    Actions: 0 forward, 1 left, 2 right.
    Observations: uint8 grey frames of shape [60, 60, 1].
    Rewards: 10 for the correct arm; -0.1 for turning too far in the stem or hitting the back wall.
    Endings: `terminated` at the end of either arm; `truncated` at the time limit.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012 (Gymnasium's declaration)

    def __init__(
        self,
        renderer: str | None = None,
        render_mode: str | None = None,
        frames_remembered: int = 0,
        **settings: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is {render_mode!r}; use 'rgb_array' or None")
        self.settings = Towers(**settings)
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = gymnasium.spaces.Box(0, 255, (FRAME_SIZE, FRAME_SIZE, 1), np.uint8)
        self._trials = Trials(self.settings, 1)
        self._renderer = _make_renderer(renderer, self._trials, frames_remembered)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        self._trials.start(0, self.np_random)
        self._running = True
        return self._frame(), self._info()

    def step(self, action: Any) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no trial is running; call reset() first")
        outcome = self._trials.step(np.asarray(action).reshape(-1))
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        info = self._info()
        if terminated or truncated:
            self._running = False
            info["success"], info["choice"] = bool(outcome.success[0]), int(outcome.choice[0])
            info["score"] = float(info["success"])
            info["left_towers"], info["right_towers"] = self._trials.counts()[0].tolist()
        return self._frame(), float(outcome.reward[0]), terminated, truncated, info

    @property
    def towers(self) -> NDArray[np.bool_]:
        """[left or right, centimetre]: where this trial's towers stand, shown or not."""
        return self._trials.towers[0].copy()

    def render(self) -> Any:
        return self._frame().repeat(3, axis=2) if self.render_mode else None

    def close(self) -> None:
        self._renderer.close()

    def _frame(self) -> Frame:
        return self._renderer.frames().reshape(FRAME_SIZE, FRAME_SIZE, 1)

    def _info(self) -> dict[str, Any]:
        trials = self._trials
        return {
            "position": float(trials.y[0]),
            "lateral": float(trials.x[0]),
            "heading": float(trials.heading[0] * 360 / HEADINGS),
            "in_arms": bool(trials.in_arms()[0]),
            "evidence": int(trials.evidence()[0]),
        }


def _make_renderer(name: str | None, trials: Trials, frames_remembered: int) -> "RayCaster | BulletCamera":
    if name == "pybullet" and not HAS_PYBULLET:
        raise ValueError("PyBullet is not installed; use renderer='raycast', or pip install pybullet")
    if name is None and not HAS_PYBULLET:
        gymnasium.logger.warn("PyBullet is not installed, so the ray caster draws the towers task.")
        name = "raycast"
    if name == "raycast":
        return RayCaster(trials)
    if name in ("pybullet", None):
        # Imported only when asked for, because PyBullet prints a banner as it loads.
        from neuro_repro.tasks.towers.bullet import BulletCamera

        return BulletCamera(trials, frames_remembered)
    raise ValueError(f"renderer is {name!r}; use 'pybullet' or 'raycast'")

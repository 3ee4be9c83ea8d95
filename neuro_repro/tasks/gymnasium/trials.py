"""NeuroGym's tasks, which run trial after trial and never end, cut into episodes."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import gymnasium


def has_trials(env: gymnasium.Env[Any, Any]) -> bool:
    return any(kind.__module__ == "neurogym.core" for kind in type(env.unwrapped).__mro__) and hasattr(
        env.unwrapped, "new_trial"
    )


def _parts(part: Any) -> Iterator[Any]:
    """A task's wrappers, subtasks, schedules and timings. Each may have a generator of its own."""
    if hasattr(part, "__dict__"):
        yield part
        own = vars(part)
        timings = own.get("timing", {}).values()
        for inner in (own.get("env"), own.get("schedule"), *own.get("envs", ()), *timings):
            yield from _parts(inner)


class TrialEpisodes(gymnasium.Wrapper[Any, Any, Any, Any]):
    """`info` has the trial's own variables and the `time` in it, and at the end the share of correct trials.

    NeuroGym's `reset` ignores its seed and takes a random step, so this starts the trial itself.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], trials: int) -> None:
        super().__init__(env)
        env.reset()
        self._trials, self._inner = trials, env.get_wrapper_attr("new_trial").__self__
        parts = list(_parts(self._inner))
        self._generators = list(dict.fromkeys(vars(part)["rng"] for part in parts if "rng" in vars(part)))
        self._tasks = [part for part in parts if "t_ind" in vars(part)]
        self._schedules = [vars(part)["schedule"] for part in parts if "schedule" in vars(part)]
        if self._inner is self._inner.unwrapped:  # A wrapper's schedule counts on every call.
            self._inner.set_top(self)

    def new_trial(self) -> Any:
        """NeuroGym asks for this as a trial ends. After an episode's last, `reset` would throw it away."""
        return self._variables if len(self._performances) + 1 == self._trials else self._inner.new_trial()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        inner = self._inner
        for number, generator in enumerate(self._generators):
            generator.seed(((seed or 0) + number) % 2**32)  # in place, which is twenty times faster than anew
        for schedule in self._schedules:
            schedule.reset()
        for task in self._tasks:
            task.t = task.t_ind = task.performance = task.num_tr = 0
        self._begin(inner.new_trial())
        self._performances: list[float] = []
        # A task that makes each observation as it goes has none before a first step.
        return inner.unwrapped.ob[0] if inner.unwrapped._ob_built else inner.step(0)[0], self._variables | {
            "time": 0
        }

    def _begin(self, trial: dict[str, Any] | None) -> None:
        self._variables, self._time = {name: x for name, x in (trial or {}).items() if isinstance(x, Real)}, 0

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._inner.step(action)
        self._time += 1
        if info["new_trial"]:
            self._performances.append(info["performance"])
            self._begin(info["trial"])
        info = self._variables | {"time": self._time}
        if terminated or len(self._performances) == self._trials:
            terminated, info["score"] = True, sum(self._performances) / self._trials
        return observation, reward, terminated, truncated, info

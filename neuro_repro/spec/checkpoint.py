"""Saved weights, with the settings that say what they are. Loading one runs no code."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from neuro_repro.errors import InputError
from neuro_repro.files import Arrays, check_format, read_arrays, write_arrays
from neuro_repro.spec.agent import Actor
from neuro_repro.spec.migrations import migrated
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.plugin import Plugin

CHECKPOINT_FORMAT = 2


@dataclass(frozen=True)
class Checkpoint:
    weights: Arrays
    phase: Phase
    seed: int

    def save(self, path: Path) -> None:
        about = {"format": CHECKPOINT_FORMAT, "phase": self.phase.essentials, "seed": self.seed}
        write_arrays(path, self.weights, about)

    @classmethod
    def load(cls, path: Path, plugin: Plugin | None = None) -> "Checkpoint":
        """Whatever needs a plug-in's code later works only if that is given here."""
        try:
            weights, about = read_arrays(path)
            if about["format"] <= CHECKPOINT_FORMAT:
                settings = {"name": "saved", **migrated(about["phase"], about["format"])}
                checkpoint = cls(weights, Phase.model_validate(settings, context=plugin), int(about["seed"]))
        except OSError as error:
            raise InputError(
                f"{path}: cannot be read ({error}). Give a .safetensors file in checkpoints/."
            ) from None
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            context = error.errors()[0].get("ctx", {}) if isinstance(error, ValidationError) else {}
            cause = context.get("error")
            damaged = "not a whole neuro-repro checkpoint. Run its spec again to restore it."
            raise InputError(f"{path}: {cause if isinstance(cause, InputError) else damaged}") from None
        check_format(path, about["format"], CHECKPOINT_FORMAT)
        if {name: array.shape for name, array in weights.items()} != checkpoint.phase.parameter_shapes:
            raise InputError(
                f"{path}: the weights do not fit the agent it describes. Run its spec again to restore it."
            )
        return checkpoint

    def actor(self, layers: Sequence[str] = ()) -> Actor:
        return self.phase.agent.actor(self.phase, self.weights, layers)

    @property
    def sha256(self) -> str:
        """Of the weights alone, in the order of their names."""
        content = b"".join(self.weights[name].tobytes() for name in sorted(self.weights))
        return hashlib.sha256(content).hexdigest()

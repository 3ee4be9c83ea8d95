"""Saved weights, with the settings that say what they are. Loading one runs no code."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError

from neuro_repro.errors import InputError
from neuro_repro.files import Arrays, read_arrays, write_arrays
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.plugin import Plugin
from neuro_repro.training.migrations import migrated

CHECKPOINT_FORMAT = 2


@dataclass(frozen=True)
class Checkpoint:
    weights: Arrays
    phase: Phase
    seed: int

    def save(self, path: Path) -> None:
        write_arrays(
            path,
            self.weights,
            {"format": CHECKPOINT_FORMAT, "phase": self.phase.essentials, "seed": self.seed},
        )

    @classmethod
    def load(cls, path: Path, plugin: Plugin | None = None) -> "Checkpoint":
        """Whatever needs a plug-in's code later works only if that is given here."""
        try:
            weights, about = read_arrays(path)
            if about["format"] > CHECKPOINT_FORMAT:
                raise InputError(
                    f"{path}: written in format {about['format']}, by a newer version; upgrade neuro-repro."
                )
            settings = migrated(about["phase"], about["format"])
            checkpoint = cls(
                weights,
                Phase.model_validate({"name": "saved", **settings}, context=plugin),
                int(about["seed"]),
            )
        except InputError:
            raise
        except OSError as error:
            raise InputError(
                f"{path}: cannot be read ({error}). Give a .safetensors file in checkpoints/."
            ) from None
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{path}: not a whole neuro-repro checkpoint. Run its spec again to restore it."
            ) from None
        if {name: array.shape for name, array in weights.items()} != checkpoint.phase.parameter_shapes:
            raise InputError(
                f"{path}: the weights do not fit the agent it describes. Run its spec again to restore it."
            )
        return checkpoint

    @property
    def sha256(self) -> str:
        """Of the weights alone, in the order of their names."""
        return hashlib.sha256(
            b"".join(self.weights[name].tobytes() for name in sorted(self.weights))
        ).hexdigest()

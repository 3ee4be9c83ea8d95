"""Results of phases, each under a hash of all that decides it. Deleting the store only costs time."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from neuro_repro.bits import training_fingerprint
from neuro_repro.files import Arrays, read_arrays, write_arrays
from neuro_repro.spec.phase import History


@dataclass(frozen=True)
class Entry:
    """One phase of one run: its checkpoints so far, and its latest state, which at the end has a log."""

    folder: Path

    @property
    def _state(self) -> Path:
        """The final state has its own file, which another command that is still training cannot replace."""
        final = self.folder / "final.safetensors"
        return final if final.exists() else self.folder / "state.safetensors"

    def checkpoint(self, number: int) -> Path:
        return self.folder / f"{number}.safetensors"

    def save(self, state: Arrays, log: Arrays | None = None, **totals: int) -> None:
        arrays = {f"state/{name}": array for name, array in state.items()}
        arrays |= {f"log/{name}": array for name, array in (log or {}).items()}
        checkpoints = sorted(path.name for path in self.folder.glob("[0-9]*.safetensors"))
        about = {"checkpoints": checkpoints, "columns": list(log or ()), **totals}
        write_arrays(self.folder / f"{'final' if log else 'state'}.safetensors", arrays, about)
        if log:
            (self.folder / "state.safetensors").unlink(missing_ok=True)

    def about(self) -> dict[str, Any] | None:
        """None unless the state and every checkpoint before it are whole."""
        try:
            _, about = read_arrays(self._state, prefix="none/")
            for name in about["checkpoints"]:
                read_arrays(self.folder / name, prefix="none/")
        except (FileNotFoundError, SafetensorError):
            return None
        return about

    def discard_if_damaged(self) -> None:
        if not self.about():
            (self.folder / "final.safetensors").unlink(missing_ok=True)

    def is_finished(self) -> bool:
        return bool((self.about() or {}).get("columns"))

    def state(self) -> Arrays:
        return read_arrays(self._state, "state/")[0]

    def log(self) -> tuple[Arrays, dict[str, Any]]:
        """The log's columns, and the totals saved with them."""
        columns, about = read_arrays(self._state, "log/")
        return {name: columns[name] for name in about["columns"]}, about


@dataclass(frozen=True)
class Store:
    folder: Path
    device: str = "cpu"

    def entries(self, history: History, seeds: Iterable[int]) -> dict[int, Entry]:
        digest = history_digest(history)
        return {seed: Entry(self.folder / f"{self.device}-{digest}" / str(seed)) for seed in seeds}


def history_digest(history: History) -> str:
    settings = [phase.essentials for phase in history]
    return hashlib.sha256(json.dumps([training_fingerprint(), settings]).encode()).hexdigest()[:32]

"""Results of phases, each under a hash of all that decides it. Deleting the store only costs time."""

import json
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from neuro_repro.bits import has_avx2
from neuro_repro.files import Arrays, read_arrays, write_arrays, write_text
from neuro_repro.fingerprint import digest, fingerprint
from neuro_repro.spec.phase import History

LIBRARIES = ("torch", "numpy", "numba", "llvmlite")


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

    def _folder(self, history: History) -> Path:
        code = digest(training_fingerprint(*kind_modules(history)))
        return self.folder / f"{self.device}-{history_digest(history)}-{code}"

    def entries(self, history: History, seeds: Iterable[int]) -> dict[int, Entry]:
        folder, sources = self._folder(history), history[-1].sources
        return {
            seed: Entry(folder / (f"{seed}-from-{sources[seed].sha256[:16]}" if sources else str(seed)))
            for seed in seeds
        }

    def open(self, history: History) -> list[str]:
        """Before training. If the same settings were trained with other code, says what has changed since."""
        own, now = self._folder(history) / "fingerprint.json", training_fingerprint(*kind_modules(history))
        earlier = self.folder.glob(f"{self.device}-{history_digest(history)}-*/{own.name}")
        changes = min(
            (differences(json.loads(path.read_bytes()), now) for path in earlier), key=len, default=[]
        )
        write_text(own, json.dumps(now))
        return changes


def history_digest(history: History) -> str:
    return digest([phase.essentials for phase in history])


def kind_modules(history: History) -> list[str]:
    return sorted(
        {module for phase in history for kind in (phase.agent, phase.env) for module in kind.modules()}
    )


def training_code(*modules: str) -> dict[str, str]:
    return fingerprint([f"{__package__}.fit", *modules])


@cache
def training_fingerprint(*modules: str) -> dict[str, str]:
    """Differs whenever the same phase might train to other bits."""
    libraries = {name: version(name) for name in LIBRARIES}
    processor = f"{platform.system()} {platform.machine()}" + " with AVX2" * has_avx2()
    return training_code(*modules) | libraries | {"the kind of machine": processor}


def differences(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return [name for name in then | now if then.get(name) != now.get(name)]

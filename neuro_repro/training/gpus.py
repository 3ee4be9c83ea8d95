"""Shares a machine's GPUs among the workers that train into one store."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from neuro_repro.errors import InputError


@contextmanager
def claimed_gpus(folder: Path, ranks: int) -> Iterator[list[int]]:
    """Each worker holds the lowest free turn, and the turns go round the GPUs. A killed one frees its own."""
    available = torch.cuda.device_count()
    if available < ranks:
        raise InputError(
            f"--device cuda: this needs {ranks} GPU(s), and torch {torch.__version__} sees {available}. "
            f"Install a CUDA build of torch, {'lower `agent.ranks`, ' * (ranks > 1)}or use --device cpu."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for turn in count():
        try:
            lock = FileLock(folder / f"gpu-{socket.gethostname()}-{turn}.lock").acquire(timeout=0)
        except Timeout:
            continue
        with lock:
            gpus = [(turn * ranks + rank) % available for rank in range(ranks)]
            _check_usable(gpus)
            yield gpus
        return


def _check_usable(gpus: list[int]) -> None:
    """torch also counts a GPU that it has no code for, whose driver is too old, or that is full."""
    for gpu in gpus:
        try:
            torch.ones(1, device=f"cuda:{gpu}").add(1).item()
        except RuntimeError as error:
            built_for = " ".join(torch.cuda.get_arch_list()) or "no GPU here"
            raise InputError(
                f"--device cuda: torch {torch.__version__}, built for {built_for}, cannot use GPU {gpu}: "
                f"{str(error).splitlines()[0].rstrip('.')}. Install a build that suits it and its driver, "
                "leave it out of CUDA_VISIBLE_DEVICES, or use --device cpu."
            ) from None

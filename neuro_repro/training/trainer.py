"""Lightning's trainer as we need it, and the meeting of DDP's ranks."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import CSVLogger, TensorBoardLogger

# How many CPU ranks, or which GPUs.
Devices = int | list[int]
LOGGERS: dict[str, Any] = {
    "csv": partial(CSVLogger, flush_logs_every_n_steps=1),
    "tensorboard": partial(TensorBoardLogger, flush_secs=5),
}


def make_trainer(
    device: str, devices: Devices, *callbacks: Callback, logs: tuple[str, Path] | None = None, **options: Any
) -> Trainer:
    torch.backends.nnpack.set_flags(False)  # Its bits depend on the CPU's caches.
    # TF32 keeps ten bits of a number, and cuDNN uses it by default.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="pytorch_lightning")
    if logs:
        options |= {"logger": LOGGERS[logs[0]](logs[1], ""), "log_every_n_steps": 1}
        options |= dict.fromkeys(
            ("enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False
        )
    return Trainer(
        accelerator=device,
        devices=devices,
        strategy="ddp" if (devices if isinstance(devices, int) else len(devices)) > 1 else "auto",
        # Otherwise Lightning takes a surrounding Slurm or MPI job for its own.
        plugins=[LightningEnvironment()],
        max_epochs=1,
        barebones=not logs,
        callbacks=list(callbacks),
        **options,
    )


@contextmanager
def process_group(rank: int, ranks: int, meeting: Path, device: str) -> Iterator[None]:
    """For a process started for this purpose. The ranks find each other through the file `meeting`."""
    os.environ["LOCAL_RANK"] = str(rank)  # Tells Lightning that the ranks have been started.
    if sys.platform == "linux":
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"  # The ranks share a machine; no other may connect.
    backend = "nccl" if device == "cuda" else "gloo"
    torch.distributed.init_process_group(backend, meeting.as_uri(), world_size=ranks, rank=rank)
    yield
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()

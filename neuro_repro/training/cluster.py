"""Sends training to a dask.distributed cluster whose machines share the store's folder."""

import multiprocessing
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.spec.agent import Agent
from neuro_repro.spec.task import Task
from neuro_repro.training.store import Store, differences, training_fingerprint
from neuro_repro.workers import Target, workers

CONNECT_SECONDS = 15


class Cluster:
    def __init__(self, client: Any, token: Path) -> None:
        self._client, self._token = client, token
        self.jobs = max(1, sum(client.nthreads().values()))

    def map(
        self, target: Target, arguments: Iterable[tuple[Any, ...]], on_report: Callable[[Any], None] = print
    ) -> list[Any]:
        from distributed import KilledWorker, as_completed

        shared = self._token, _fingerprint(), target
        self._client.subscribe_topic(self._token.name, lambda event: on_report(event[1]))
        futures = [self._client.submit(_in_own_worker, *shared, args, pure=False) for args in arguments]
        try:
            for future in as_completed(futures, loop=self._client.loop):
                future.result()
        except (KilledWorker, CancelledError) as error:
            raise ConnectionError(f"the cluster gave up a batch of runs ({error})") from None
        self._client.unsubscribe_topic(self._token.name)
        return [future.result() for future in futures]


@contextmanager
def cluster(address: str, store: Store) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError("--scheduler needs an extra. In a clone: pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"--scheduler {address}: cannot connect ({error}). Is a dask scheduler there?"
        ) from None
    token = store.folder / f"cluster-{uuid.uuid4().hex}"
    with client:
        token.parent.mkdir(parents=True, exist_ok=True)
        token.touch()
        try:
            client.wait_for_workers(1)
            yield Cluster(client, token)
        finally:
            token.unlink(missing_ok=True)


def _fingerprint() -> dict[str, str]:
    return training_fingerprint(*Agent.built_in().values(), *Task.built_in().values())


def _in_own_worker(token: Path, fingerprint: dict[str, str], target: Target, args: tuple[Any, ...]) -> Any:
    """Runs on dask's worker, which did not start with the settings that fix the bits."""
    from distributed import get_worker

    host = get_worker()
    if not token.exists():
        raise InputError(
            f"The worker at {host.address} does not see {token.parent}. Choose an --out that all share."
        )
    if differing := differences(fingerprint, _fingerprint()):
        raise InputError(
            f"The worker at {host.address} has other code or libraries, so it would give other results. "
            f"Install the same there. These differ: {', '.join(differing)}."
        )
    task = host.state.tasks[host.get_current_task()]

    def pass_on(message: Any) -> None:
        # dask cannot stop a thread, so this one looks whether it is still wanted.
        if task.state == "cancelled":
            raise CancelledError
        host.log_event(token.name, message)

    multiprocessing.current_process().daemon = False  # A daemon may start no process. Ours leaves with it.
    with workers(1) as pool:
        return pool.map(target, [args], pass_on)[0]

import subprocess
import sys

from guides import user_environment

PROGRAM = """
from neuro_repro.kernels.matrix import aligned, multiply
multiply(aligned(1, 1), aligned(1, 16), aligned(1, 16), False)
print(len(multiply.stats.cache_misses))
"""


def test_of_workers_that_start_together_one_compiles(tmp_path):
    environment = user_environment() | {"NUMBA_CACHE_DIR": str(tmp_path)}
    line = [sys.executable, "-c", PROGRAM]
    workers = [subprocess.Popen(line, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    assert sorted(int(worker.communicate()[0]) for worker in workers) == [0, 0, 1]

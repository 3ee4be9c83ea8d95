"""Times each feature through the command and through the API, beside its baselines, and prints a table.

The CPU time of all processes counts. Run with: python benchmarks/features.py [CASE...]
"""

import csv
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from cases import CASES

PLAIN = Path(__file__).resolve().with_name("plain.py")
# A notebook's second call: the libraries are loaded and the workers wait. One worker is enough to count.
NOTEBOOK = """
import psutil, time
from neuro_repro import *

def used():
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(True))

out = "warm"
{warm_up}
out, start = "timed", used()
{call}
print(used() - start)
"""


def command_seconds(arguments):
    """Also the gigabytes of the largest process."""
    command = [sys.executable, "-m", "neuro_repro", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def last_number(*arguments):
    result = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return float(result.stdout.split()[-1])


def short(number):
    return f"{float(f'{number:.2g}' if number < 10 else f'{number:.3g}'):,g}"


def row(name):
    case = CASES[name]()
    # First, so that the kernels are compiled when the command runs.
    api = last_number("-c", NOTEBOOK.format(warm_up=case.warm_up or case.call, call=case.call))
    command, gigabytes = command_seconds(case.command)
    count, size = 1, case.size
    if case.unit:
        with Path("out/runs.csv").open() as file:
            count = sum(int(run[case.unit]) for run in csv.DictReader(file))
        size += f", {count:,} updates" * (case.unit == "updates")
    baselines = {peer: count * last_number(PLAIN, *arguments) for peer, arguments in case.baselines.items()}
    beside = "; ".join(
        f"{peer} {short(seconds)} ({short(seconds / command)}x, {short(seconds / api)}x)"
        for peer, seconds in baselines.items()
    )
    return f"| `{name}` | {size} | {short(command)} | {short(api)} | {beside} | {gigabytes:.1f} |"


if __name__ == "__main__":
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    print("| Case | Size | Command | API | Baseline (its ratio to each) | GB |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        with TemporaryDirectory() as folder, chdir(folder):
            print(row(name), flush=True)

"""Time and peak memory of each feature through each interface, at a small, a usual and ten times that size.

python -m benchmarks.interfaces [PART_OF_A_NAME ...]
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks.interface_cases import CASES, Scene


def _megabytes(process):
    """Pages that the processes share count once."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 1e6


def measure(name, size):
    """Runs in a new process, so that one case's memory and caches do not reach the next."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        action = CASES[name].prepare(Scene(Path(folder), stack), size)
        process, done, samples = psutil.Process(), threading.Event(), []

        def watch():
            while not done.wait(0.2):
                samples.append(_megabytes(process))

        watcher = threading.Thread(target=watch)
        watcher.start()
        started = time.perf_counter()
        try:
            action()
        finally:
            seconds = time.perf_counter() - started
            done.set()
            watcher.join()
        return seconds, max([*samples, _megabytes(process)])


def main(*wanted):
    print("| Feature | Sizes | Small | Usual | Ten times | Growth in time | Peak MB, usual and ten times |")
    print("|---" * 7 + "|")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name, case in CASES.items():
            if wanted and not any(part in name for part in wanted):
                continue
            sizes = case.usual // 10, case.usual, 10 * case.usual
            times, memory = zip(*(pool.submit(measure, name, size).result() for size in sizes), strict=True)
            cells = [name, f"{sizes[0]:,} to {sizes[2]:,} {case.unit}", *(f"{each:.3g} s" for each in times)]
            cells += [f"{times[2] / times[1]:.1f}×", f"{memory[1]:.0f}, {memory[2]:.0f}"]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

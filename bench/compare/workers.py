"""Runs the peer in parallel processes, so that a crash costs only one problem."""

import multiprocessing
import os
import queue
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from pathlib import Path

from .parser import parse_problem
from .problem import Problem, UnsupportedError
from .results import PeerTiming, Row


def measure(problem: Problem, device: str, lock: Path) -> PeerTiming | str:
    """Returns a failure as text, since not all of torch's errors can be pickled."""
    # The workers are the parallelism: none needs a pool of compilers of its own.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    try:
        from . import inductor

        return inductor.measure(problem, device, lock)
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def start_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


class Workers:
    def __init__(self, count: int, device: str, lock: Path) -> None:
        self.device = device
        self.lock = lock
        self.idle: queue.LifoQueue[ProcessPoolExecutor] = queue.LifoQueue()
        for _ in range(count):
            self.idle.put(start_worker())

    def close(self) -> None:
        # All at once, since torch takes seconds to exit.
        with ThreadPoolExecutor(self.idle.qsize()) as threads:
            while not self.idle.empty():
                threads.submit(self.idle.get().shutdown)

    def run(self, problem: Problem) -> PeerTiming | str:
        worker = self.idle.get()
        future = worker.submit(measure, problem, self.device, self.lock)
        outcome = "a crash" if future.exception() else future.result()
        if isinstance(outcome, str):
            # After a CUDA error, every later call in the process fails.
            worker.shutdown()
            worker = start_worker()
        self.idle.put(worker)
        return outcome

    def complete(self, row: Row) -> Row:
        assert row.static
        try:
            problem = parse_problem(row.repro)
        except UnsupportedError as error:
            row.notes.append(f"no formula for Inductor: {error}")
            return row
        if (count := problem.count_useful_bytes()) != row.static.bytes:
            row.fail(f"Inductor would move {count} bytes, not {row.static.bytes}")
        elif isinstance(outcome := self.run(problem), str):
            row.fail(f"Inductor failed with {outcome}")
        else:
            row.peer = outcome
        return row


def run_peer(rows: list[Row], device: str, jobs: int) -> Iterator[Row]:
    """Fills in the rows that gpuprim timed, and yields each when it is done."""
    with tempfile.TemporaryDirectory() as folder:
        workers = Workers(jobs, device, Path(folder, "lock"))
        threads = ThreadPoolExecutor(jobs)
        try:
            tasks = [threads.submit(workers.complete, r) for r in rows if r.static]
            for task in as_completed(tasks):
                yield task.result()
        finally:
            threads.shutdown(cancel_futures=True)
            workers.close()

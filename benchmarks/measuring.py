"""Time and memory, for the benchmarks."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import torch

T = TypeVar("T")


def clock() -> float:
    """On one CPU thread this is CPU time, which the machine's other jobs do not add to."""
    on_one_thread = torch.get_num_threads() == 1 and not torch.cuda.is_available()
    return time.process_time() if on_one_thread else time.perf_counter()


def timed(function: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """Return the seconds that the call took, and its result."""
    start = clock()
    result = function(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return clock() - start, result


def peak_gigabytes(device: str = "cpu") -> float:
    if device == "cuda":
        return torch.cuda.max_memory_allocated() / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def in_own_process(function: Callable[..., T], *arguments: Any) -> T:
    """A process's peak memory never falls, so each measurement needs its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as executor:
        return executor.submit(function, *arguments).result()

"""Work on people in fixed chunks, taken in a fixed order, so that any number of threads gives the same bits."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

from ogive.errors import positive_integer

_Result = TypeVar("_Result")


def thread_count(threads: int | None) -> int:
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return positive_integer("threads", threads)


def in_chunks(work: Callable[[int, int], _Result], size: int, chunks: int, threads: int) -> Iterator[_Result]:
    """`work(start, stop)` on each of about `chunks` equal parts of `range(size)`, in order."""
    chunks = max(1, min(chunks, size))
    spans = list(pairwise(size * index // chunks for index in range(chunks + 1)))
    if min(chunks, threads) == 1:
        yield from (work(*span) for span in spans)
        return
    # A pool for each call is safe across fork() and when several threads call at once.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(lambda span: work(*span), spans)

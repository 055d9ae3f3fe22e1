"""Keep Python's cycle collector out of a sweep's way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 1_000_000  # between two collections, in place of some hundreds


@contextmanager
def seldom_collected() -> Iterator[None]:
    """A sweep makes millions of tuples that hold no cycle, and the collector would walk them all
    again and again.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)

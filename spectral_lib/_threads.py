"""Limits on the threads of linear algebra.

The thread count changes the rounding, which a simulation must not depend on. And threads that
wait for each other after every small call are very slow on a busy machine, or when NumPy's and
SciPy's take turns, since each library has threads of its own that spin while they wait.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (loads SciPy's BLAS before the pools are listed)
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_blas_limit = ExitStack()
_users = 0


@cache
def _pools(user_api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=user_api)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread. Several threads may be inside at once."""
    global _users
    # BLAS has one limit for the process, so only the last to leave may lift it.
    with _lock:
        if _users == 0:
            _blas_limit.enter_context(_pools("blas").limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _blas_limit.close()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit OpenMP too, whose limit belongs to the calling thread. Import scikit-learn first."""
    with one_blas_thread(), _pools("openmp").limit(limits=1):
        yield

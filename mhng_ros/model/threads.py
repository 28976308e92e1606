"""Single-threaded linear algebra, whose rounding does not depend on the number of cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  Loads SciPy's own BLAS before the controller looks for it.
from threadpoolctl import ThreadpoolController

_get_controller = cache(ThreadpoolController)


@contextmanager
def use_one_thread() -> Iterator[None]:
    """Limit BLAS to one thread. A Markov chain would amplify rounding into different words."""
    with _get_controller().limit(limits=1, user_api="blas"):
        yield

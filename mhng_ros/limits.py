"""The sizes above which input is refused before any work starts."""

import os
import resource
from contextlib import suppress
from pathlib import Path

MAX_TABLE_BYTES = 4_000_000_000
MAX_ROWS = 5_000_000
MAX_MODALITIES = 32
MAX_DIMENSIONS = 8192
MAX_MAGNITUDE = 1e100
MAX_CATEGORIES = 1000
MAX_WORDS = 10_000
MAX_AGENTS = 1000
MAX_IMAGES = 1_000_000
MAX_IMAGE_PIXELS = 50_000_000
# The paper's Gaussians keep a full covariance for each category.
MAX_FULL_COVARIANCE_DIMENSIONS = 1024

# A container's limit, under cgroup v2. It holds "max" if there is none.
_CGROUP_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")


def get_memory_limit() -> int:
    """Return the least of the physical memory, the rlimits and the container's limit, in bytes."""
    rlimits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    sizes = [size for size in rlimits if size != resource.RLIM_INFINITY]
    with suppress(OSError, ValueError):
        sizes.append(int(_CGROUP_MEMORY_LIMIT.read_text()))
    return min([*sizes, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")])

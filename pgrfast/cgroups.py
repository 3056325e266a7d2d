"""The limits that a container or a batch system has put on this process (Linux's cgroup v2)."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMBERSHIP = Path("/proc/self/cgroup")
_ROOT = Path("/sys/fs/cgroup")


def limits(setting: str) -> Iterator[list[int]]:
    """The numbers in a setting of our group and of each above it, where it is not "max"."""
    with suppress(OSError):
        group = PurePosixPath(_MEMBERSHIP.read_text().rpartition("0::/")[2].strip())
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):
                yield [int(word) for word in (_ROOT / level / setting).read_text().split()]

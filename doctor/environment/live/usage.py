"""What this machine has in use, or allows, at this moment. It is read from the kernel's files, and opens no socket."""

from __future__ import annotations

import os
import sys

from ...core.looks import look
from ...core.optional_files import read_optional_text
from .accelerators.host import Host

_LISTENING = "0A"
_TIME_LIMIT = 3.0


@look
def is_listened_on(port: int) -> bool:
    rows = (
        line.split() for name in ("tcp", "tcp6") for line in read_optional_text(f"/proc/net/{name}").splitlines()[1:]
    )
    return any(int(row[1].rpartition(":")[2], 16) == port for row in rows if row[3:4] == [_LISTENING])


@look
def interfaces() -> list[str]:
    """Returns none where they cannot be read."""
    return [line.partition(":")[0].strip() for line in read_optional_text("/proc/net/dev").splitlines()[2:]]


@look
def has_infiniband() -> bool:
    return os.path.isdir("/sys/class/infiniband") and bool(os.listdir("/sys/class/infiniband"))


@look
def soft_limit(name: str) -> int | None:
    """Returns a limit such as RLIMIT_NOFILE, or None if there is none."""
    if sys.platform == "win32":
        return None
    import resource

    value = resource.getrlimit(getattr(resource, name))[0]
    return None if value == resource.RLIM_INFINITY else value


@look
def gpu_memory_used() -> dict[str, int]:
    """Returns the MiB in use on each of NVIDIA's GPUs, by its UUID."""
    host = Host(os.environ, "linux", "", _TIME_LIMIT)
    tool = host.which("nvidia-smi")
    text = host.run(tool, "--query-gpu=uuid,memory.used", "--format=csv,noheader,nounits").text if tool else ""
    rows = ([cell.strip() for cell in line.split(",")] for line in text.splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdecimal()}

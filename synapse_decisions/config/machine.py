"""What this machine and process can use."""

import math
import os
import platform
from functools import cache
from pathlib import Path

_KERNEL_FEATURES = ("avx", "amx", "fma", "f16c", "sse4", "asimd", "i8mm", "bf16", "sve", "sme")


def usable_cores() -> int:
    """The cores that this process may run on, capped by a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([cores, *_quotas(Path("/sys/fs/cgroup"), _read(Path("/proc/self/cgroup")))]))


def _quotas(root: Path, membership: str) -> list[int]:
    own = next((Path(line[3:]) for line in membership.splitlines() if line.startswith("0::/")), Path("/"))
    limits = [_read(root / group.relative_to("/") / "cpu.max").split() for group in (own, *own.parents)]
    limits.append([_read(root / "cpu" / f"cpu.cfs_{name}_us").strip() for name in ("quota", "period")])
    return [math.ceil(int(pair[0]) / int(pair[1])) for pair in limits if pair and pair[0].isdecimal()]


@cache
def cpu_features() -> str:
    """The architecture, and the features that decide which arithmetic kernels run."""
    lines = _read(Path("/proc/cpuinfo")).splitlines()
    flags = next((line.split() for line in lines if line.startswith(("flags", "Features"))), [])
    return " ".join(
        [platform.machine(), *sorted(flag for flag in flags if flag.startswith(_KERNEL_FEATURES))]
    )


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""

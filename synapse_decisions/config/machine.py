"""What this machine and process can use."""

import ipaddress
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
    """The quota of each control group that the process is in, or under, in whole cores."""
    limits = []
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:  # This line is from cgroup v2.
                limits.append(_read(root / group / "cpu.max"))
            elif "cpu" in controllers.split(","):
                folder = root / (controllers if (root / controllers).is_dir() else "cpu") / group
                limits.append(f"{_read(folder / 'cpu.cfs_quota_us')} {_read(folder / 'cpu.cfs_period_us')}")
    pairs = (pair for pair in map(str.split, limits) if len(pair) == 2 and pair[0].isdecimal())
    return [math.ceil(int(quota) / int(period)) for quota, period in pairs]


@cache
def cpu_features() -> str:
    """The architecture, and the features that decide which arithmetic kernels run."""
    lines = _read(Path("/proc/cpuinfo")).splitlines()
    flags = next((line.split() for line in lines if line.startswith(("flags", "Features"))), [])
    return " ".join(
        [platform.machine(), *sorted(flag for flag in flags if flag.startswith(_KERNEL_FEATURES))]
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""

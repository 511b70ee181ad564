"""Damaged input to every parser, under a cap on memory and processor time.

For a longer run: python tests/helpers/fuzz.py --inputs 10000 --seed 1 [TARGET]...
"""

import argparse
import contextlib
import math
import random
import re
import resource
import signal
import sys
import tempfile
import traceback
import warnings

from fuzz_targets import TARGETS

from synapse_decisions import SynapseError

MAX_BYTES = 1 << 30
MAX_CPU_S = 5
"""For one input. The slowest needs a small part of it, so only work that grows too fast comes near."""
MAX_WAIT_S = 30
MAX_MESSAGE = 1500
_UNFIT = re.compile(r"canary|[\0\ud800-\udfff]|Expected `|`\$[.\[]|sys\.set_int")


class Overrun(BaseException):
    pass


def overrun(*_):
    raise Overrun


def fault_of(target, rng):
    """What went wrong, if the outcome was neither a result nor one of our errors with a fit message."""
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_S)
    signal.alarm(MAX_WAIT_S)
    try:
        target(rng)
    except SynapseError as error:
        message = str(error)
        if _UNFIT.search(message) or len(message) > MAX_MESSAGE:
            return f"an unfit message from {_place(error)}", ascii(message[:200])
    except (Exception, Overrun) as error:  # noqa: BLE001 - any other is the fault that is looked for
        return f"{type(error).__name__} at {_place(error)}", ascii(str(error)[:200])
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)
    return None


def _place(error):
    stack = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(stack) if "synapse_decisions" in frame.filename), stack[-1])
    return f"{frame.filename.rpartition('synapse_decisions')[2]}:{frame.lineno}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET")
    parser.add_argument("--inputs", type=int, default=300, help="for a target with a share of 1")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    signal.signal(signal.SIGPROF, overrun)
    signal.signal(signal.SIGALRM, overrun)
    warnings.simplefilter("error", RuntimeWarning)
    tried, faults = 0, {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for target, share in TARGETS.items():
            name = target.__name__
            if options.names and name not in options.names:
                continue
            for number in range(math.ceil(options.inputs * share)):
                tried += 1
                if fault := fault_of(target, random.Random(f"{name} {options.seed} {number}")):
                    faults.setdefault(fault[0], f"{name} input {number}: {fault[1]}")
    for fault, example in faults.items():
        print(f"{fault}\n  {example}")
    print(f"{tried} inputs, {len(faults)} kinds of fault")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

"""A short run of the parsers' fuzzer."""

import os
import subprocess
import sys

import fuzz


def test_every_damaged_input_gives_a_result_or_a_clear_error():
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each would set address space aside.
    run = subprocess.run([sys.executable, fuzz.__file__], capture_output=True, text=True, env=one_thread)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(run.stdout.split()[0]) > 3000

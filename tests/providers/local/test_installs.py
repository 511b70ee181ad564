"""The worker finds its libraries in each layout that installers make, and can read nothing beside them."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import click
import pytest

from synapse_decisions.models.launch import run_once

PACKAGES = Path(sysconfig.get_path("purelib"))
HOST = """
import json, sys
from synapse_decisions import DecisionPort
from synapse_decisions.models.launch import run_once
with DecisionPort.open() as port:
    judged = port.classify("source", "claim").judged
print(json.dumps([judged, *run_once(sys.executable, [], [{"op": "attempts", "outside": sys.argv[1]}])]))
"""


@pytest.mark.parametrize(
    ("layout", "backend"),
    [("layer", "onnx"), ("user", "onnx"), ("links", "onnx"), ("user", "torch"), ("links", "torch")],
)
def test_a_claim_is_judged(configure, tiny_entry, tmp_path, layout, backend):
    """A layer is what `uv run --with` makes, and links are what `uv --link-mode symlink` makes."""
    venv.create(tmp_path / "venv", symlinks=True, system_site_packages=layout == "user")
    python, [own] = str(tmp_path / "venv/bin/python"), tmp_path.glob("venv/lib/*/site-packages")
    if layout == "layer":
        (own / "layer.pth").write_text(f"import site; site.addsitedir({str(PACKAGES)!r})\n")
    elif layout == "links":
        subprocess.run(["cp", "-rs", *PACKAGES.iterdir(), own], check=True)
    configure({"tiny": tiny_entry | {"python": python, "backend": backend}})
    variables = os.environ | ({"PYTHONUSERBASE": sys.prefix} if layout == "user" else {})
    command = [python, "-P", "-c", HOST, click.__file__]
    judged, refused = json.loads(subprocess.check_output(command, env=variables, timeout=300))
    assert judged
    # Another package must be as closed to the worker as any other file, wherever the kernel has Landlock.
    assert [refused] == run_once(sys.executable, [], [{"op": "attempts", "outside": __file__}])

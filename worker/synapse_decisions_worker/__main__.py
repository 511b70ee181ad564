"""The worker's entry point: `python -I -B __main__.py HOST_PID`.

It loads only its own package, by path, so that any virtualenv with the runtime libraries can run it.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    NAME = "synapse_decisions_worker"
    spec = importlib.util.spec_from_file_location(NAME, Path(__file__).with_name("__init__.py"))
    assert spec is not None
    assert spec.loader is not None
    sys.modules[NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[NAME])
    importlib.import_module(f"{NAME}.service").main(int(sys.argv[1]))

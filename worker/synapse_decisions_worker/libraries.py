"""Finding the worker's libraries before the sandbox closes, wherever an installer has put them.

They may lie in the user's own site-packages, in a layer over the virtualenv, or behind links into a cache.
"""

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_ONNX_LIBRARIES = ("numpy", "onnxruntime", "tokenizers")


class _Found:
    """Imports libraries whose parent folders can no longer be listed."""

    def __init__(self, specs: Sequence[ModuleSpec]) -> None:
        self._specs = {spec.name: spec for spec in specs}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return self._specs.get(name)


def admit(host_folders: Sequence[str], *, torch: bool) -> list[str]:
    """Make the libraries importable, and return what must stay readable for that.

    `host_folders` are where the host finds its packages, if it runs on the same interpreter.
    """
    own = [folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")]
    folders = list(dict.fromkeys([*host_folders, *own]))
    packages = [Path(__file__).parent]
    if torch:
        import ctypes.util

        # This search runs programs and writes a file. In the sandbox it would raise, in an optional import.
        ctypes.util.find_library = lambda name: None
        # transformers imports many optional packages if it finds them, so it needs whole folders.
        sys.path[:] = [folder for folder in sys.path if folder not in folders] + folders
        packages += [entry for folder in map(Path, folders) for entry in (folder, *folder.glob("*"))]
        # A namespace package has no files of its own, so its links are found through its wheel's metadata.
        packages += [
            one.resolve().parents[1] for folder in folders for one in Path(folder).glob("*/METADATA")
        ]
    else:
        specs = [PathFinder.find_spec(name, [*folders, *sys.path]) for name in _ONNX_LIBRARIES]
        found = [spec for spec in specs if spec and spec.origin and spec.submodule_search_locations]
        sys.meta_path.insert(0, _Found(found))
        for spec in found:
            package = Path(str(spec.origin)).parent
            packages += [package, package.with_suffix(".libs")]
    return list(map(str, set(_with_link_targets(packages))))


def _with_link_targets(packages: Sequence[Path]) -> Iterator[Path]:
    """An installer may link each file of a package, in which case they all lead into one folder."""
    for package in packages:
        yield package.resolve()
        for file in package.glob("*"):
            if file.is_symlink() and (target := file.resolve().parent).name == package.name:
                yield target
                break

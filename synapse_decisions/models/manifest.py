"""A model folder's `manifest.json`, and checking the folder against it."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from synapse_decisions.config.files import open_regular, read_bounded
from synapse_decisions.config.schema import Sha256
from synapse_decisions.core.errors import IntegrityError, ModelError
from synapse_decisions.core.values import convert, parse_json

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 256 * 1024
# Plain names, and a data format's suffix: nothing that leaves the folder, and no code or pickle.
_PLAIN_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,199}"
FILE_NAME = rf"^({_PLAIN_NAME}/){{0,3}}{_PLAIN_NAME}\.(safetensors|json|txt|model|md|onnx|onnx_data)\Z"
Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{0,1000}\Z", description="one short line of text")]


class FilePin(Struct, frozen=True, forbid_unknown_fields=True):
    sha256: Sha256
    bytes: Annotated[int, Meta(ge=0, le=10**15)]


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    schema: Literal["synapse.local-decision-model/1"]
    repository: Line
    revision: Line
    license: Line
    files: dict[str, FilePin]

    def to_bytes(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @property
    def sha256(self) -> str:
        """The hash of the file that `to_bytes` writes."""
        return hashlib.sha256(self.to_bytes()).hexdigest()


class Differences(Struct, frozen=True):
    changed: list[str]
    missing: list[str]
    extra: list[str]

    def __bool__(self) -> bool:
        return bool(self.changed or self.missing or self.extra)

    def __str__(self) -> str:
        groups = msgspec.structs.asdict(self).items()
        return "; ".join(f"{kind}: {', '.join(names)}" for kind, names in groups if names)


def pin_file(path: Path) -> FilePin:
    with open_regular(path, IntegrityError) as file:
        return FilePin(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


def pin_folder(folder: Path) -> dict[str, FilePin]:
    return {name: pin_file(folder / name) for name in sorted(_names_in(folder))}


def _names_in(folder: Path, pinned: Collection[str] | None = None) -> set[str]:
    """Each entry's path in the folder. A link is not followed, nor a subfolder that has no pinned file."""
    names, folders = set[str](), [folder]
    while folders:
        for path in folders.pop().iterdir():
            name = path.relative_to(folder).as_posix()
            is_named = pinned is None or any(one.startswith(f"{name}/") for one in pinned)
            if is_named and path.is_dir() and not path.is_symlink():
                folders.append(path)
            elif path.name != ".DS_Store":
                names.add(name)
    return names


def require_weights(folder: Path, names: Iterable[str]) -> None:
    if not any(name.endswith(".safetensors") for name in names):
        raise ModelError(
            f"{folder} holds no .safetensors file. Pickled weights and ONNX exports are never loaded: "
            "add the checkpoint's model.safetensors, or convert them."
        )


def read_manifest(folder: Path, expected_sha256: str | None = None) -> tuple[Manifest, str]:
    """The manifest and its hash. With a pin, the hash is checked before anything is parsed."""
    path = folder / MANIFEST
    try:
        path.lstat()
    except PermissionError:
        raise IntegrityError(
            f"This user may not read {folder}. If it was copied, give it to the user who runs it (chown -R)."
        ) from None
    except (OSError, ValueError):
        raise IntegrityError(
            f"There is no {path}. Make a model folder with `synapse-decisions models import`."
        ) from None
    data, _ = read_bounded(path, MAX_MANIFEST_BYTES, IntegrityError)
    sha256 = hashlib.sha256(data).hexdigest()
    if expected_sha256 not in (None, sha256):
        raise IntegrityError(
            f"{path} does not match its pinned hash. Pull or import the model again; "
            "if you changed it on purpose, run `synapse-decisions config pin`."
        )
    manifest = convert(parse_json(data, str(path), IntegrityError), Manifest, str(path), IntegrityError)
    for name in manifest.files:
        if not is_model_file(name):
            raise IntegrityError(
                f"{path} lists {name[:200]!r}. Only safetensors, ONNX, JSON and vocabulary files inside "
                "the folder are allowed. Import the model again."
            )
    return manifest, sha256


def is_model_file(name: str) -> bool:
    return name != MANIFEST and re.match(FILE_NAME, name) is not None


def compare(
    folder: Path, pins: Mapping[str, FilePin], *, beside: str, unhashed: Collection[str] = ()
) -> Differences:
    """Hash the pinned files. `beside` names the file that holds the pins. A link counts as a change."""
    try:
        present = _names_in(folder, pins) - {beside}
    except OSError as error:
        raise IntegrityError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from None
    hashed = present.difference(unhashed)
    return Differences(
        changed=[name for name, pin in pins.items() if name in hashed and not _matches(folder / name, pin)],
        missing=sorted(pins.keys() - present),
        extra=sorted(present - pins.keys()),
    )


def _matches(path: Path, pin: FilePin) -> bool:
    return (
        not path.is_symlink()
        and path.is_file()
        and path.stat().st_size == pin.bytes
        and pin_file(path) == pin
    )


def verify_folder(folder: Path, manifest: Manifest, unhashed: Collection[str] = ()) -> None:
    """The caller checks the `unhashed` files in another call."""
    if differences := compare(folder, manifest.files, beside=MANIFEST, unhashed=unhashed):
        raise IntegrityError(
            f"The model in {folder} differs from its manifest ({differences}). "
            "Delete the folder, then pull or import the model again."
        )

"""Making a model folder from files that are already on this machine."""

import shutil
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct, to_builtins

from synapse_decisions.config.files import load_record
from synapse_decisions.core.errors import InputError, ModelError, require_extra
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.messages import listed
from synapse_decisions.core.values import convert
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.checkpoint import read_checkpoint
from synapse_decisions.models.home import Home, installing
from synapse_decisions.models.manifest import (
    MANIFEST,
    Manifest,
    is_model_file,
    pin_file,
    pin_folder,
    read_manifest,
    require_weights,
)

SHARD_INDEX = "model.safetensors.index.json"


class _Shards(Struct, frozen=True):
    weight_map: dict[str, str]


def import_model(
    source: Path,
    home: Home,
    *,
    name: str | None = None,
    repository: str | None = None,
    revision: str | None = None,
    license: str | None = None,
) -> Path:
    """Copy a checkpoint's data files into the home, and write their manifest.

    A copy of a catalogue model is known by its hashes, and gets that model's name and manifest.
    """
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Name the one that holds config.json and the weights.")
    earlier = read_manifest(source)[0] if (source / MANIFEST).exists() else None
    # Exports are never run, so they and subfolders are copied only where a manifest names them.
    names = {path.name for path in source.iterdir() if is_model_file(path.name) and "onnx" not in path.suffix}
    names.update(earlier.files if earlier else ())
    pins = {file: pin_file((source / file).resolve()) for file in sorted(names) if (source / file).is_file()}
    require_weights(source, pins)
    _check_whole(source, pins)
    checkpoint = read_checkpoint(source)
    if checkpoint.task == "nli":
        checkpoint.relations()
    else:
        from synapse_decisions.models.compiler.architectures import require_mean_pooling
        from synapse_decisions.models.compiler.tensors import Tensors

        require_mean_pooling(Tensors(source))  # Its settings are in a subfolder, which is not copied.
    known = next(
        (n for n, model in catalogue().items() if model.manifest.files.items() <= pins.items()), None
    )
    name = name or known or source.resolve().name
    if name in catalogue() and name != known:
        raise InputError(f"{name!r} names a catalogue model, and these files differ from it.", "name_taken")
    manifest = catalogue()[known].manifest if known else None
    if earlier and not earlier.files.items() <= pins.items():
        raise ModelError(f"The files in {source} differ from its own {MANIFEST}. Copy them over again.")

    target = home.folder(name)
    home.require_writable(home.models)
    with installing(target) as staging:
        if staging is None:
            raise InputError(f"{target} already exists, and is never replaced.", "name_taken")
        for file in manifest.files if manifest else pins:
            (staging / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, staging / file)
        if "tokenizer.json" not in pins:
            _convert_tokenizer(staging)
        manifest = manifest or Manifest(
            schema="synapse.local-decision-model/1",
            repository=repository or (earlier.repository if earlier else name),
            revision=revision or (earlier.revision if earlier else "unknown"),
            license=license or (earlier.license if earlier else "unknown"),
            files=pin_folder(staging),
        )
        convert(to_builtins(manifest), Manifest, "The model's details")  # Check that it can be read back.
        (staging / MANIFEST).write_bytes(manifest.to_bytes())
    return target


def _check_whole(source: Path, names: Collection[str]) -> None:
    """Refuse damaged files now, because a manifest would pin a broken copy as readily as a good one."""
    from safetensors import safe_open
    from tokenizers import Tokenizer

    for name in names:
        try:
            if name.endswith(".safetensors"):
                safe_open(source / name, framework="np")  # It checks the header against the file's size.
            elif name == "tokenizer.json":
                Tokenizer.from_file(str(source / name))
        except Exception:  # noqa: BLE001 - tokenizers raises a bare Exception
            raise ModelError(
                f"{source / name} is cut short, damaged or only a Git LFS pointer. Download or copy it again."
            ) from None
    if SHARD_INDEX in names:
        shards = load_record(source / SHARD_INDEX, _Shards, MAX_INPUT_BYTES, ModelError).weight_map.values()
        if "model.safetensors" not in names and (missing := sorted(set(shards) - set(names))):
            raise ModelError(f"{source} lacks some of the weights: {listed(missing)}. Copy them there too.")


def _convert_tokenizer(folder: Path) -> None:
    require_extra("torch", "A model without tokenizer.json", "transformers")
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        converted = tokenizer.backend_tokenizer
    except (OSError, ValueError, TypeError, AttributeError):
        converted = None
    # With no vocabulary file, transformers makes up a tokenizer that knows only the special tokens.
    if converted is None or converted.get_vocab_size() <= len(tokenizer.all_special_tokens):
        raise ModelError("The folder has no usable tokenizer. Add the model's tokenizer.json to it.")
    converted.save(str(folder / "tokenizer.json"))

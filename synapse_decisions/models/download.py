"""Fetching a catalogue model at its pinned revision, from the Hugging Face cache or else from the hub."""

import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from synapse_decisions.core.errors import IntegrityError, ModelError
from synapse_decisions.models.home import installing
from synapse_decisions.models.manifest import MANIFEST, Manifest, compare, pin_file

LINE_INTERVAL_S = 5.0


def is_cached(manifest: Manifest) -> bool:
    return all(_cached_copies(manifest, name) for name in manifest.files)


def download(manifest: Manifest, target: Path, *, offline: bool = False) -> None:
    with installing(target) as staging:
        if staging is None:
            return
        missing = [name for name in manifest.files if not _copy_from_cache(manifest, name, staging)]
        if missing and offline:
            raise IntegrityError(
                f"The Hugging Face cache's copy of {manifest.repository} differs from the hashes in this "
                f"package ({', '.join(missing)}). Run `synapse-decisions models pull` with a network."
            )
        if missing:
            _fetch(manifest, missing, staging)
        if differences := compare(staging, manifest.files, beside=MANIFEST):
            raise IntegrityError(
                f"The download of {manifest.repository} differs from the hashes in this package "
                f"({differences}), so nothing was installed. Check any mirror or proxy in between."
            )
        (staging / MANIFEST).write_bytes(manifest.to_bytes())


def _cached_copies(manifest: Manifest, name: str) -> set[Path]:
    """The files of the right size, from any revision: most revisions leave the weights as they were."""
    from huggingface_hub.constants import HF_HUB_CACHE

    snapshots = Path(HF_HUB_CACHE, f"models--{manifest.repository.replace('/', '--')}", "snapshots")
    with suppress(OSError):
        files = [path.resolve() for path in snapshots.glob(f"*/{name}") if path.is_file()]
        return {path for path in files if path.stat().st_size == manifest.files[name].bytes}
    return set()


def _copy_from_cache(manifest: Manifest, name: str, staging: Path) -> bool:
    """It is a copy and not a link, since other programs change and prune that cache."""
    for source in _cached_copies(manifest, name):
        with suppress(IntegrityError):  # The file may belong to another user.
            if pin_file(source) == manifest.files[name]:
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, staging / name)
                return True
    return False


def _fetch(manifest: Manifest, names: list[str], staging: Path) -> None:
    from huggingface_hub import hf_hub_download

    megabytes = sum(manifest.files[name].bytes for name in names) / 1e6
    print(f"Downloading {manifest.repository} ({megabytes:.0f} MB), once.", file=sys.stderr)
    with _progress_lines(staging, megabytes):
        for name in names:
            try:
                hf_hub_download(manifest.repository, name, revision=manifest.revision, local_dir=staging)
            except Exception as error:  # noqa: BLE001 - the hub raises its HTTP library's errors and its own
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
                raise ModelError(
                    f"Cannot download {name} of {manifest.repository} ({cause}). Check the network and the "
                    "free disk space, or copy the files over and use `synapse-decisions models import`."
                ) from None
    for records in list(staging.glob(".*")):  # The client keeps these, under a name that varies by version.
        shutil.rmtree(records, ignore_errors=True)


@contextmanager
def _progress_lines(staging: Path, megabytes: float) -> Iterator[None]:
    """Progress for a log or a pipe, in place of the library's own bar."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def written() -> float:
        return sum(path.stat().st_size for path in staging.rglob("*") if path.is_file()) / 1e6

    def report(before: float) -> None:
        while not done.wait(LINE_INTERVAL_S):
            with suppress(OSError):  # A file is renamed when it is whole.
                print(f"  {written() - before:.0f} of {megabytes:.0f} MB", file=sys.stderr)

    done = threading.Event()
    if not sys.stderr.isatty():
        disable_progress_bars()
        threading.Thread(target=report, args=(written(),), daemon=True).start()
    try:
        yield
    finally:
        done.set()

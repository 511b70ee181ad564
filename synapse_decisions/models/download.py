"""Fetching a catalogue model at its pinned revision."""

import shutil
import sys
from pathlib import Path
from typing import Any

from synapse_decisions.core.errors import IntegrityError, ModelError
from synapse_decisions.models.home import installing
from synapse_decisions.models.manifest import MANIFEST, Manifest, compare

LINE_INTERVAL_S = 5


def download(manifest: Manifest, target: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class InLines(tqdm):
        """Progress for a log or a pipe, where the library's own bar stays hidden."""

        def __init__(self, **options: Any) -> None:
            options |= {"disable": False, "delay": 1, "leave": False, "mininterval": LINE_INTERVAL_S}
            super().__init__(**options)  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.n:
                print(f"  {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB", file=sys.stderr)

    progress = None if sys.stderr.isatty() else InLines
    with installing(target) as staging:
        if staging is None:
            return
        megabytes = sum(pin.bytes for pin in manifest.files.values()) / 1e6
        print(f"Downloading {manifest.repository} ({megabytes:.0f} MB), once.", file=sys.stderr)
        for name in manifest.files:
            try:
                hf_hub_download(
                    manifest.repository,
                    name,
                    revision=manifest.revision,
                    local_dir=staging,
                    tqdm_class=progress,
                )
            except Exception as error:  # noqa: BLE001 - the hub raises its HTTP library's errors and its own
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
                raise ModelError(
                    f"Cannot download {name} of {manifest.repository} ({cause}). Check the network and the "
                    "free disk space, or copy the files over and use `synapse-decisions models import`."
                ) from None
        shutil.rmtree(staging / ".cache", ignore_errors=True)
        if differences := compare(staging, manifest.files, beside=MANIFEST):
            raise IntegrityError(
                f"The download of {manifest.repository} differs from the hashes in this package "
                f"({differences}), so nothing was installed. Check any mirror or proxy in between."
            )
        (staging / MANIFEST).write_bytes(manifest.to_bytes())

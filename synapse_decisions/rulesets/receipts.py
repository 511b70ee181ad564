"""Durable receipts: one file for each invocation id, written once and protected by an HMAC."""

import hashlib
import hmac
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import rfc8785
from filelock import FileLock

from synapse_decisions.config.files import read_bounded, write_file
from synapse_decisions.core.errors import InputError, StoreError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.values import parse_json
from synapse_decisions.rulesets.receipt_key import ReceiptError
from synapse_decisions.rulesets.results import RulesetResult

SCHEMA = "synapse.receipt/1"


class Receipts:
    def __init__(self, folder: str | os.PathLike[str], key: bytes) -> None:
        self._folder, self._key = Path(folder), key

    def path(self, invocation: str) -> Path:
        return self._folder / f"{hashlib.sha256(invocation.encode()).hexdigest()}.json"

    def once(
        self, invocation: str, content_sha256: str, evaluate: Callable[[], RulesetResult]
    ) -> RulesetResult:
        """The stored result, or else a new one, stored. Of two callers at once, one waits and replays."""
        path = self.path(invocation)
        if not path.exists():
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with FileLock(path.with_suffix(".lock"), mode=0o600):
                    if not path.exists():
                        result = evaluate()
                        self._write(path, content_sha256, result)
                        return result
            except OSError as error:
                raise StoreError(f"Cannot write a receipt in {self._folder}: {error.strerror}.") from None
        return self.read(invocation, content_sha256)

    def read(self, invocation: str, content_sha256: str) -> RulesetResult:
        path = self.path(invocation)
        data, _ = read_bounded(path, MAX_INPUT_BYTES, StoreError)
        body = self._authentic(data)
        if body is None or body.get("invocation") != invocation:
            advice = (
                "The receipt was changed, or made with another key. Restore it, or use a new invocation id."
            )
            raise _fault("receipt-integrity-check-failed", advice, invocation, path)
        if body["schema"] != SCHEMA:
            advice = "The receipt was written by a newer version. Upgrade synapse-decisions."
            raise _fault("receipt-version-unknown", advice, invocation, path)
        if body["content_hmac"] != self._mac(content_sha256):
            advice = "This invocation id was used with other content. Give this one a new id."
            raise _fault("replay-mismatch", advice, invocation, path)
        return msgspec.convert(body["result"] | {"replayed": True}, RulesetResult)

    def _authentic(self, data: bytes) -> dict[str, Any] | None:
        try:
            body = parse_json(data, "The receipt")
            claimed = body.pop("hmac_sha256", None) if isinstance(body, dict) else None
            matches = hmac.compare_digest(str(claimed).encode(), self._mac(body).encode())
        except (InputError, rfc8785.CanonicalizationError):
            return None
        return body if matches else None

    def _write(self, path: Path, content_sha256: str, result: RulesetResult) -> None:
        body = {
            "schema": SCHEMA,
            "invocation": result.invocation,
            "content_hmac": self._mac(content_sha256),
            "result": msgspec.to_builtins(result),
        }
        signed = body | {"hmac_sha256": self._mac(body)}
        write_file(path, msgspec.json.format(msgspec.json.encode(signed)) + b"\n")
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)  # The new name must outlast a power cut too.
        finally:
            os.close(folder)

    def _mac(self, value: Any) -> str:
        return hmac.new(self._key, rfc8785.dumps(value), hashlib.sha256).hexdigest()


def _fault(code: str, advice: str, invocation: str, path: Path) -> ReceiptError:
    return ReceiptError(code, advice, invocation=invocation, receipt=str(path), detail=advice)

"""Durable receipts: one file for each invocation id, written once and protected by a keyed HMAC."""

import base64
import binascii
import hashlib
import hmac
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import rfc8785
from filelock import FileLock

from synapse_decisions.config.environment import read_secret
from synapse_decisions.config.files import read_bounded, write_file
from synapse_decisions.config.provider_file import Config
from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.errors import InputError, IntegrityError, StoreError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.values import parse_json
from synapse_decisions.rulesets.invocation import Invocation, ReceiptSettings
from synapse_decisions.rulesets.results import RulesetResult

SCHEMA = "synapse.receipt/1"
MIN_KEY_BYTES = 32
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYLIKE = re.compile(r"[A-Za-z0-9]{32}")


class ReceiptError(IntegrityError):
    """A fault with a stable `code`. `fields` is all that may be shown of it to a script."""

    def __init__(self, code: str, advice: str, **fields: str | None) -> None:
        super().__init__(f"{code}: {advice}")
        self.code, self.fields = code, {"error": code, **fields}


def read_key(settings: ReceiptSettings, invocation: Invocation, config: Config) -> bytes:
    """The key is found by its logical reference, and may never be a provider's credential."""
    reference, variable = settings.key, invocation.credentials.get(settings.key, "")
    is_name = _VARIABLE.fullmatch(variable)
    # The key itself may have been written where its variable's name belongs.
    shown = variable if is_name and not _KEYLIKE.search(variable) else None

    def fault(kind: str, advice: str) -> ReceiptError:
        advice = f"The receipt key {reference!r} ({shown or 'no variable'}) {advice}"
        return ReceiptError(f"receipt-integrity-key-{kind}", advice, reference=reference, variable=shown)

    text = (read_secret(variable) or "").strip() if is_name else ""
    if not text:
        raise fault("missing", "is not set. Map it to a variable in `credentials`, and export that.")
    try:
        key = binascii.unhexlify(text) if settings.encoding == "hex" else _base64(text)
    except ValueError:
        key = b""
    if len(key) < MIN_KEY_BYTES:
        raise fault("invalid", f"must be at least {MIN_KEY_BYTES} bytes in {settings.encoding}.")
    references = {target.credential for target in invocation.binding.artifact.targets if target.credential}
    variables = {entry.key_env or "" for entry in config.providers.values() if isinstance(entry, HostedEntry)}
    variables |= {name for ref, name in invocation.credentials.items() if ref in references}
    secrets = [(read_secret(name) or "").strip() for name in variables if _VARIABLE.fullmatch(name)]
    if reference in references or text in secrets:
        raise fault("invalid", "is also a provider's credential. Give receipts a key of their own.")
    return key


def _base64(text: str) -> bytes:
    return base64.b64decode("".join(text.split()), validate=True)  # Tools wrap a long key.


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

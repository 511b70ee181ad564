"""The key that protects receipts: found by its logical reference, and never a provider's credential."""

import base64
import binascii
import re

from synapse_decisions.config.environment import read_secret
from synapse_decisions.config.provider_file import Config
from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.errors import IntegrityError
from synapse_decisions.rulesets.invocation import Invocation, ReceiptSettings

MIN_KEY_BYTES = 32
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYLIKE = re.compile(r"[A-Za-z0-9]{32}")


class ReceiptError(IntegrityError):
    """A fault with a stable `code`. `fields` is all that may be shown of it to a script."""

    def __init__(self, code: str, advice: str, **fields: str | None) -> None:
        super().__init__(f"{code}: {advice}")
        self.code, self.fields = code, {"error": code, **fields}


def read_key(settings: ReceiptSettings, invocation: Invocation, config: Config) -> bytes:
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
    variables = {entry.key_env for entry in config.providers.values() if isinstance(entry, HostedEntry)}
    variables |= {name for ref, name in invocation.credentials.items() if ref in references}
    secrets = [(read_secret(name) or "").strip() for name in variables if _VARIABLE.fullmatch(name)]
    if reference in references or text in secrets:
        raise fault("invalid", "is also a provider's credential. Give receipts a key of their own.")
    return key


def _base64(text: str) -> bytes:
    return base64.b64decode("".join(text.split()), validate=True)  # Tools wrap a long key.

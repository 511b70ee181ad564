"""The operator's switch for the agent's tools: a file in the data home, which running servers follow."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from synapse_decisions.config.files import load_record, write_file
from synapse_decisions.config.schema import Name
from synapse_decisions.core.errors import ConfigError

FILE_NAME = "mode.json"
MAX_BYTES = 4096


class Mode(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    schema: Literal["synapse.mode/1"]
    on: bool
    alias: Name | None = None
    """Who answers a call that names no provider. None leaves it to each server."""


def read_mode(home: Path) -> Mode:
    """With no file, the tools are on. An unreadable file raises, so that a fault never switches them on."""
    path = home / FILE_NAME
    try:
        path.lstat()
    except FileNotFoundError:
        return Mode(schema="synapse.mode/1", on=True)
    except OSError:
        pass  # The read below fails too, and names the cause.
    try:
        return load_record(path, Mode, MAX_BYTES, ConfigError)
    except ConfigError as error:
        raise ConfigError(
            f"The mode file cannot be used, so the tools are off. {error} "
            "To replace it, the operator runs `synapse-decisions mode on` or `mode off`."
        ) from None


def switch(home: Path, *, on: bool, alias: str | None = None, forget_alias: bool = False) -> Mode:
    """An earlier alias stays, so that off and on again never moves the text to another provider."""
    if alias is None and not forget_alias:
        with suppress(ConfigError):
            alias = read_mode(home).alias
    mode = Mode(schema="synapse.mode/1", on=on, alias=alias)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_file(home / FILE_NAME, msgspec.json.encode(mode) + b"\n")
    except OSError as error:
        raise ConfigError(
            f"Cannot write {home / FILE_NAME}: {error.strerror}. The mode is as it was. Check that place."
        ) from None
    return mode

"""Mistakes that someone has to fix. A message names the cause and the fix, never a key or judged text."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, Self

from synapse_decisions.core.messages import PYTHON, Message, Terms


class SynapseError(Exception):
    """The base of every error that the command line reports with exit status 2.

    `code` and `params` say what went wrong, for a program. As a string, it is worded for a Python caller.
    """

    code = "error"

    def __init__(self, cause: str, code: str = "", *, also: Sequence[Message] = (), **params: Any) -> None:
        """`also` holds any further causes, each with a remedy of its own."""
        super().__init__(cause)
        self.cause, self.code, self.params, self.also = cause, code or self.code, params, also

    def worded(self, terms: Terms) -> str:
        return terms.word(Message(self.cause, self.code, self.params), *self.also)

    def __str__(self) -> str:
        return self.worded(PYTHON)

    def within(self, context: str) -> Self:
        """The same error, with the place where it happened before its cause."""
        return type(self)(f"{context} {self.cause}", self.code, also=self.also, **self.params)


class InputError(SynapseError):
    """A request, question or input file is malformed, or past a stated limit."""

    code = "invalid_input"


class ConfigError(SynapseError):
    """The provider file or the installation cannot be used as it stands."""

    code = "invalid_config"


class ConsentError(SynapseError):
    """The owner has not agreed to this text leaving the machine."""

    code = "no_consent"


class IntegrityError(SynapseError):
    """A file differs from the hash that pins it."""

    code = "integrity"


class ModelError(SynapseError):
    """A model cannot be fetched, compiled or loaded."""

    code = "model"


class StoreError(SynapseError):
    """The store cannot be opened, read or written."""

    code = "store"


@contextmanager
def input_errors_at(place: str) -> Iterator[None]:
    """Put the place before the cause of any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise error.within(place) from None


def missing_extra(extra: str, purpose: str) -> ConfigError:
    # pip adds an extra to the copy that is installed, whether that came from a wheel, a clone or git.
    command = shlex.join([sys.executable, "-m", "pip", "install", f"synapse-decisions[{extra}]"])
    return ConfigError(f"{purpose} needs the [{extra}] extra. Run: {command}")


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise missing_extra(extra, purpose)

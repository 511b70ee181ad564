"""A mail as its reader sees it: the main headers, the decoded body, and then each attachment."""

import email.policy
import re
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from typing import Any

import webencodings

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import decode_text
from synapse_decisions.inputs.documents.markdown import Extracted, check_length, heading

MAX_PARTS = 500
LONGEST_HEADER = 20_000
"""The parser's time grows with the square of a header's length."""
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
Extract = Callable[[str, bytes, str], Extracted]
"""It reads an attachment, given its suffix, bytes and encoding."""


class _Policy(email.policy.EmailPolicy):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        if sum(map(len, sourcelines)) > LONGEST_HEADER:
            raise InputError(f"A header has over {LONGEST_HEADER:,} characters. Shorten it.")
        return super().header_source_parse(sourcelines)


def read_mail(data: bytes, encoding: str, extract: Extract) -> Extracted:
    """`encoding` is for a part that names none."""
    if len(re.findall(rb"(?im)^content-type:", data)) > MAX_PARTS:
        raise InputError(f"It has over {MAX_PARTS} parts. Save the attachments as files.")
    texts, gaps = [], list[str]()
    try:
        message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), EmailMessage, policy=_Policy())
        for part in _message(message, encoding, extract):
            texts.append(part.text.strip())
            gaps += part.gaps
            check_length(sum(map(len, texts)))
    except (RecursionError, LookupError, ValueError, AttributeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            "Its headers are damaged, or its parts are nested too deeply. Save it again."
        ) from None
    return Extracted("\n\n".join(filter(None, texts)), gaps=tuple(gaps))


def _message(message: Any, encoding: str, extract: Extract) -> Iterator[Extracted]:
    headers = "\n".join(f"{name}: {message[name]}" for name in _HEADERS if message[name])
    yield Extracted(headers.encode(errors="surrogateescape").decode(errors="replace"))
    yield from _parts(message, encoding, extract)


def _parts(part: Any, encoding: str, extract: Extract) -> Iterator[Extracted]:
    kind, name = part.get_content_type(), part.get_filename()
    if kind == "message/rfc822":
        yield Extracted(heading("Forwarded message", 1))
        yield from _message(part.get_payload(0), encoding, extract)
    elif part.is_multipart():
        inner = part.get_payload()
        if kind == "multipart/alternative":  # The richest comes last, and only it shows what is struck out.
            bodies = [
                one for one in inner if one.is_multipart() or one.get_content_subtype() in ("plain", "html")
            ]
            readings = (list(_parts(one, encoding, extract)) for one in reversed(bodies or inner))
            yield from next((found for found in readings if any(one.text or one.gaps for one in found)), ())
            return
        pages = [one.get_payload(decode=True) for one in part.walk() if one.get_content_type() == "text/html"]
        for one in inner:
            if not _is_decoration(one, pages):
                yield from _parts(one, encoding, extract)
    elif kind not in _SIGNATURES:
        label = f"The attachment {name[:100]!r}" if name else f"A part of type {kind[:60]}"
        try:
            found = _content(part, encoding, extract)
        except InputError as error:
            found = Extracted("", gaps=(str(error),))
        title = f"{heading(f'Attachment: {name}', 1)}\n\n" if name and found.text.strip() else ""
        yield Extracted(title + found.text, gaps=tuple(f"{label}: {gap}" for gap in found.gaps))


def _is_decoration(part: Any, pages: list[bytes]) -> bool:
    """Whether it is a picture that an HTML body shows in place, such as a logo."""
    link = f"cid:{str(part.get('Content-ID', '<>')).strip('<> ')}".encode(errors="replace")
    return (
        part.get_content_maintype() == "image"
        and "Content-ID" in part
        and any(link in page for page in pages)
    )


def _content(part: Any, encoding: str, extract: Extract) -> Extracted:
    data, encoding = part.get_payload(decode=True), part.get_content_charset() or encoding
    # Mail programs mean by a label what browsers do: windows-1252 by iso-8859-1, and GBK by gb2312.
    known = None if encoding == "us-ascii" else webencodings.lookup(encoding)
    encoding = known.codec_info.name if known else encoding.replace("us-ascii", "utf-8")
    if part.defects:
        raise InputError("It is cut short or damaged. Save the mail again.")
    name, kind = part.get_filename() or "", part.get_content_type()
    if kind == "text/plain" and not name:
        text = decode_text(data, "It", encoding).replace("\r\n", "\n")
        if str(part.get_param("format")).lower() == "flowed":  # A space at a line's end marks a soft break.
            text = re.sub(
                r"(?<!\n--) \n(?![>\n])", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text
            )
        return Extracted(text)
    suffix = f".{name.rpartition('.')[2].lower()}" if "." in name else ""
    by_kind = {"text/html": ".html", "application/pdf": ".pdf"}.get(kind)
    return extract(by_kind or suffix or (".txt" if kind.startswith("text/") else ".bin"), data, encoding)

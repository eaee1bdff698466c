"""A file as someone saved it, turned into the clean file, one chunk at a time.

Clean text has no byte order mark, and every line of it, the last too, ends in one line feed.
Bytes that are not UTF-8 pass through. A file that opens with control bytes is not text, and is
left exactly as it is.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from judgeline.model.base import KIB

_SNIFFED_BYTES = 8 * KIB
_NEVER_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_UNMARKED_UTF16 = re.compile(rb"(?:[\t\n\r -~]\0){2,}|(?:\0[\t\n\r -~]){2,}")


def is_binary(start: bytes) -> bool:
    return not _is_utf16(start) and bool(_NEVER_IN_TEXT.search(start, 0, _SNIFFED_BYTES))


def cleaned(start: bytes, rest: Iterable[bytes] = ()) -> Iterator[bytes]:
    """Raises UnicodeError for text in a wide encoding, unless it is UTF-16 and says so."""
    if start.startswith(_UTF32_MARKS) or _UNMARKED_UTF16.fullmatch(start, 0, _SNIFFED_BYTES):
        raise UnicodeError("neither UTF-8 nor marked as UTF-16")
    if is_binary(start):
        return chain([start], rest)
    chunks = chain([start.removeprefix(codecs.BOM_UTF8)], rest)
    if _is_utf16(start):
        return _with_line_feeds(text.encode() for text in codecs.iterdecode(chunks, "utf-16"))
    return _with_line_feeds(chunks)


def _is_utf16(start: bytes) -> bool:
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    last = b"\n"
    for chunk in filter(None, chunks):
        split_pair = last == b"\r" and chunk.startswith(b"\n")
        last = chunk[-1:]
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk[1:] if split_pair else chunk
    if last not in (b"\n", b"\r"):
        yield b"\n"

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeline.formats.text_files import cleaned


def clean(data):
    return b"".join(cleaned(data))


@pytest.mark.parametrize(
    "saved",
    [
        "1 é\n3\n".encode(),
        "1 é\n3".encode(),
        "1 é\r3\r".encode(),
        "1 é\r\n3\r\n".encode("utf-8-sig"),
        "1 é\r\n3\r\n".encode("utf-16"),
        codecs.BOM_UTF16_BE + "1 é\n3".encode("utf-16-be"),
    ],
)
def test_every_way_of_saving_gives_the_clean_file(saved):
    assert clean(saved) == "1 é\n3\n".encode()


@pytest.mark.parametrize("data", [b"", b"\x00\r\n\xff", b"caf\xe9\n", b" a \n\n\n"])
def test_empty_binary_and_latin_1_files_and_spaces_are_left_alone(data):
    assert clean(data) == data


@pytest.mark.parametrize(
    "data", ["3\n".encode("utf-16-le"), "3\n".encode("utf-32"), codecs.BOM_UTF16_LE + b"3"]
)
def test_other_wide_text_is_refused(data):
    with pytest.raises(UnicodeError):
        clean(data)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("a\r\n", max_size=3), min_size=1, max_size=8))
def test_where_chunks_end_does_not_matter(pieces):
    start, *rest = (piece.encode() for piece in pieces)
    assert b"".join(cleaned(start, rest)) == clean("".join(pieces).encode())

"""Which texts may go into a mail header as an address."""

import re

_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[\w-]+(\.[\w-]+)*")


def is_address(text: str) -> bool:
    """One plain address. Mail software would decode `=?` as the start of other characters."""
    return _ADDRESS.fullmatch(text) is not None and "=?" not in text

"""When to pay for something that makes later builds quicker: once enough have gone without it."""

from pathlib import Path


def is_due(tally: Path, every: int) -> bool:
    """Counts one more build, over all processes. True for each `every`-th, and so for one alone."""
    tally.parent.mkdir(parents=True, exist_ok=True)
    with tally.open("ab", buffering=0) as file:
        file.write(b".")
        return file.tell() % every == 0

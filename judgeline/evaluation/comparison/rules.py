"""The comparator for each rule."""

from typing import BinaryIO

from judgeline.evaluation.comparison.difference import Comparator
from judgeline.evaluation.comparison.tokens import TokenComparator
from judgeline.evaluation.comparison.trimmed import TrimmedComparator
from judgeline.model.evaluation import AnyOutput, Comparison, Tokens, Trimmed


class _Indifferent:
    def feed(self, chunk: bytes) -> None:
        return None

    def finish(self) -> None:
        return None


def comparator_for(rule: Comparison, answer: BinaryIO) -> Comparator:
    match rule:
        case Trimmed():
            return TrimmedComparator(answer)
        case Tokens():
            return TokenComparator(rule, answer)
        case AnyOutput():
            return _Indifferent()

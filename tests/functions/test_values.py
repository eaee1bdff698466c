"""Comparing results, and reading what a driver sent."""

import json
import random
import re
from array import array
from itertools import permutations

import pytest

from judgeline.functions.comparison import are_alike
from judgeline.functions.result import NoResult, Returned
from judgeline.functions.values import read_call, read_expected
from judgeline.functions.wire import END_MARK, TRAILER
from judgeline.model.evaluation import Values
from judgeline.model.signature import PLAIN_TYPES, Method, Signature
from judgeline.toolchains.drivers import Driver, SourceText
from tests.support.backtracking import costly_text


def returned(type, words):
    signature = Signature(methods=(Method(name="f", returns=type),))
    data = words + TRAILER.pack(0, 0, END_MARK)
    return signature, Returned.read(read_call(signature, b""), data, is_design=False)


@pytest.mark.parametrize(
    ("type", "result", "expected", "orders"),
    [
        ("long", 2**63 - 1, 2**63 - 2, ""),
        ("double", 1.000009, 1, "exact any any-deep"),
        ("double", 1.00002, 1, ""),
        ("double", 1e9 + 9000, 1e9, "exact any any-deep"),
        ("double", float("nan"), 0, ""),
        ("double[]", [2.000001, 1], [1, 2], "any any-deep"),
        ("double[]", [1], [1, 1], ""),
        ("integer[]", [1, 1, 2], [1, 2, 2], ""),
        ("string", "ab", "ba", ""),
        ("ListNode", [2, 1], [1, 2], "any any-deep"),
        ("list<integer[]>", [[3], [1, 2]], [[1, 2], [3]], "any any-deep"),
        ("list<integer[]>", [[3], [2, 1]], [[1, 2], [3]], "any-deep"),
        ("TreeNode", [1, 3, 2], [1, 2, 3], ""),
        ("TreeNode[]", [[1, None, 2], [1, 2]], [[1, 2], [1, None, 2]], "any any-deep"),
        ("double[][]", [[1.000001, 5], [1.000002, 3]], [[1, 3], [1, 5]], "any any-deep"),
        ("double[][]", [[1, 5], [1, float("inf")]], [[1, 3], [1, 5]], ""),
    ],
)
def test_which_orders_accept_a_result(type, result, expected, orders):
    accepting = [
        order
        for order in ("exact", "any", "any-deep")
        if are_alike(Values(order=order), type, result, expected)
    ]
    assert accepting == orders.split()


def test_rows_of_doubles_match_in_any_order_exactly_when_some_order_does():
    chance, verdicts = random.Random(1), set()
    exact, free = (Values(order=order, tolerance=0.35) for order in ("exact", "any"))
    for _ in range(300):
        one, other = ([[chance.random(), chance.random()] for _ in range(4)] for _ in range(2))
        some = any(are_alike(exact, "double[][]", list(p), other) for p in permutations(one))
        assert are_alike(free, "double[][]", one, other) == some
        verdicts.add(some)
    assert verdicts == {True, False}


@pytest.mark.parametrize("tree", [[], [1], [1, None, 2, 3], [5, 4, 8, 11, None, 13, 4, 7, 2]])
def test_a_tree_comes_back_in_level_order_without_trailing_nulls(tree):
    signature, empty = returned("TreeNode", b"")
    expected = read_expected(signature, empty.call, json.dumps([*tree, None]).encode())
    assert json.loads(returned("TreeNode", expected.words)[1].excerpt(1000)) == tree


def test_forged_words_give_json_or_a_wrong_answer_and_never_an_error():
    chance, refused = random.Random(2), 0
    for _ in range(3000):
        type = chance.choice(PLAIN_TYPES) + "[]" * chance.randrange(3)
        words = chance.choices([0, 1, 1, 2, 3, -1, 0xD800, 2**62], k=chance.randrange(6))
        signature, forged = returned(type, array("q", words).tobytes())
        if type.endswith("[]"):
            expected = read_expected(signature, forged.call, b"[]")
            assert (forged.first_difference(Values(), expected) is None) == (words == [0])
        try:
            json.loads(b"".join(forged.text()))
        except NoResult:
            refused += 1
    assert 0 < refused < 3000


def test_every_pattern_that_a_driver_reads_a_solution_with_is_linear(catalog, monkeypatch):
    patterns = set()

    def find(self, pattern, view="code"):
        patterns.add(re.compile(pattern, re.MULTILINE))
        return ""

    monkeypatch.setattr(SourceText, "find", find)
    signature = Signature(methods=(Method(name="f", returns="ListNode"),))
    for driver in filter(None, (Driver.of(catalog.get(id)) for id in catalog.ids)):
        patterns |= {driver.tokens, *(edit.find for edit in driver.edits)}
        driver.files_for(signature, "Solution TreeNode Pair sort re match")
        driver.missing_from("", signature)
    assert len(patterns) > 30
    assert {p.pattern: text for p in patterns if (text := costly_text(p, "finditer"))} == {}


def test_a_drivers_digest_follows_the_packages_that_it_copies(catalog, tmp_path, monkeypatch):
    (tmp_path / "copied_package").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    digests = set()
    for version in (1, 2):
        (tmp_path / "copied_package/__init__.py").write_text(f"VERSION = {version}")
        driver = Driver.of(catalog.get("python3")).replace(packages={"copied_package": "x"})
        digests.add(driver.digest)
    assert len(digests) == 2

"""What a JSON problem's new keys load as, and what is refused."""

import json

import pytest

from judgeline.errors import PackageError
from judgeline.formats.load import load_package
from judgeline.model.settings import read_judge_settings
from tests.support.functions import TWO_SUM, case, design, method

PAIR = case([2, 7], 9, expected=[0, 1])
COUNTER = design("Counter", method("add", "long", step="integer"), start="integer")


@pytest.fixture
def load(tmp_path, blobs, catalog):
    def load(**document):
        (tmp_path / "p.json").write_text(json.dumps(document))
        return load_package(tmp_path / "p.json", blobs, catalog, read_judge_settings())

    return load


@pytest.fixture
def refusal(load):
    def refusal(**document):
        with pytest.raises(PackageError) as caught:
            load(**document)
        return caught.value.cause

    return refusal


def test_metadata_loads_with_the_keys_that_only_c_needs(load):
    function = method("f", "list<String>", words="String[]") | {"manual": False}
    function["return"] |= {"size": 2, "dealloc": True}
    package = load(function=function, tests=[case(["a"], expected=["a"])])
    assert (package.type, package.warnings) == ("function@1", ())
    assert package.problem.takes.function.types == ("string", "string[]", "list<string>")
    assert {"python", "python3-numpy", "typescript"} <= set(package.problem.takes.languages)
    assert "c" not in package.problem.takes.languages


def test_a_design_loads_with_the_placeholders_that_leetcode_gives_it(load):
    placeholders = method("", "list<String>", inputs="integer[]")
    function = COUNTER | {"params": placeholders["params"] * 2, "return": placeholders["return"]}
    package = load(function=function, tests=[case(["Counter"], [[1]], expected=[None])])
    assert package.problem.takes.function.types == ("integer", "long")


def test_a_test_as_people_type_it_loads(load):
    test = {"input": "\ufeff [2, 7] \r\n\r\n9\r\n", "expected": " [0,\r\n 1]\r\n"}
    assert len(load(function=TWO_SUM, tests=[test]).problem.tests) == 1


def test_starter_code_beside_a_signature_gets_a_warning(load):
    (warning,) = load(function=TWO_SUM, tests=[PAIR], starter_code="pass").warnings
    assert "starter_code is ignored" in warning


def test_a_source_in_the_place_of_the_problem_is_refused(tmp_path, blobs, catalog):
    (tmp_path / "right.py").write_text("pass")
    with pytest.raises(PackageError, match="is not a problem: give a folder"):
        load_package(tmp_path / "right.py", blobs, catalog, read_judge_settings())


def test_a_plain_json_problem_is_stored_without_the_new_fields(load):
    assert "function" not in load(tests=[{"input": "", "expected": ""}]).model_dump_json()


@pytest.mark.parametrize(
    ("type", "text", "said"),
    [
        ("integer", "2147483648", " must be an integer of 32 bits, not 2147483648"),
        ("integer", "true", " must be an integer of 32 bits, not true"),
        ("integer", "1.0", " must be an integer"),
        ("integer", "x = 1", " is not one JSON value"),
        ("string", "a", " is not one JSON value (Expecting value): a. Write the value without"),
        ("long", str(-(2**63) - 1), " must be an integer of 64 bits"),
        ("long", "9" * 5000, " is not one JSON value"),
        ("double", "NaN", " must be a finite number"),
        ("double", "9" * 400, " must be a finite number"),
        ("boolean", "1", " must be true or false"),
        ("character", '"é"', " must be a string of one ASCII character"),
        ("character[]", '["", "ab"]', "[0] must be a string of one"),
        ("string", '"\\ud800"', " must be a string"),
        ("string[]", "null", " must be an array"),
        ("list<integer[]>", '[[1], [2, "3"]]', '[1][1] must be an integer of 32 bits, not "3"'),
        ("integer[]", "[" * 100_000, " is nested too deeply"),
        ("ListNode", "[1, null]", "[1] must be an integer"),
        ("TreeNode", "[1, null, null, 4]", " is not a tree in level order"),
        ("TreeNode", "[null, 1]", " is not a tree in level order"),
        ("TreeNode", "[1, [2]]", "[1] must be an integer"),
    ],
    ids=lambda value: value[:20],
)
def test_a_value_that_does_not_fit_names_the_test_and_the_argument(refusal, type, text, said):
    tests = [{"input": f"1\n{text}", "expected": "1", "name": "edge"}]
    function = method("f", "integer", first="integer", second=type)
    assert f"test 1 (edge): argument second{said}" in refusal(function=function, tests=tests)


@pytest.mark.parametrize(
    ("function", "test", "said"),
    [
        (TWO_SUM, case([1], expected=[]), "twoSum(nums, target) takes a line for each argument"),
        (TWO_SUM, case([1], 2, expected=[0.5]), "expected[0] must be an integer"),
        (COUNTER, case(["Counter"], expected=[None]), "input must have two lines"),
        (COUNTER, case(["add"], [[1]], expected=[None]), 'whose first is "Counter"'),
        (COUNTER, case(["Counter", "add"], [[1]], expected=[None]), "2 arrays of arguments"),
        (COUNTER, case(["Counter", "sub"], [[1], []], expected=[]), 'call 2: "sub" is not one'),
        (COUNTER, case(["Counter", "add"], [[1], []], expected=[]), "call 2: add(step) takes"),
        (COUNTER, case(["Counter", "add"], [[1], [""]], expected=[]), "call 2: argument step must"),
        (COUNTER, case(["Counter", "add"], [[1], [1]], expected=[2]), "an array of 2 results"),
        (COUNTER, case(["Counter"], [[1]], expected=[1]), "expected of call 1 must be null"),
    ],
)
def test_a_test_of_the_wrong_shape_is_refused(refusal, function, test, said):
    assert said in refusal(function=function, tests=[test])


def test_a_test_with_too_many_values_is_refused(refusal, monkeypatch):
    monkeypatch.setattr("judgeline.functions.values.MAX_WORDS", 100)
    tests = [PAIR, case([0] * 101, 9, expected=[])]
    assert "test 2: argument nums takes the test past" in refusal(function=TWO_SUM, tests=tests)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (method("f", "Node") | {"manual": True}, "`manual`"),
        (method("f", "integer", graph="Node"), "params.0.type: 'Node' is unknown"),
        (method("f", "integer>"), "is unknown"),
        (method("f", "list<integer"), "is unknown"),
        (method("f", "void[]"), "is unknown"),
        (method("f", "integer" + "[]" * 33), "nested more than 32 deep"),
        (method("f", "integer", a="void"), "cannot be void"),
        (method("f(); evil", "integer"), "is not a name"),
        (method("f", "void", a="integer[]"), "`output.paramindex` must say"),
        (method("f", "void") | {"output": {"paramindex": 0}}, "there is no argument 0"),
        (method("f", "void", a="string") | {"output": {"paramindex": 0}}, "cannot be changed"),
        (method("f", "void", a="long[]") | {"output": {"paramindex": 0, "size": "ret"}}, "size"),
        (design("A", method("f", "void"), method("f", "void")), "two are named f"),
        (design("A"), "needs `classname` and `methods`"),
        ({}, "needs `name` and `return`"),
    ],
)
def test_a_bad_signature_is_refused(refusal, function, said):
    assert said in refusal(function=function, tests=[PAIR])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"function": TWO_SUM, "languages": ["c"]}, "'c' has no driver"),
        ({"function": TWO_SUM, "compare": {"by": "tokens"}}, "compare.by"),
        ({"compare": {"order": "any"}}, "compare.order"),
        ({"compare": {"ordr": "any"}}, "compare.ordr"),
        ({"compare": {"tolerance": -1}}, "compare.tolerance"),
        ({"compare": {"by": "text", "tolerance": 0.1}}, "compare.tolerance"),
        ({"compare": {"by": "tokens"}, "checker": "def check(): pass"}, "remove one"),
        ({"metaData": TWO_SUM}, "metaData: call it `function`"),
        ({"function": json.dumps(TWO_SUM)}, "function: must be an object"),
        ({"function": TWO_SUM | {"return": "integer"}}, "function.return: must be an object"),
        ({"tests": [PAIR | {"expected": [0, 1]}]}, "expected: must be a string, with"),
        ({"checker": "def judge(): pass"}, "check(input, output, expected)"),
        ({"tests": [PAIR | {"points": 1}]}, "stop_at_first_failure"),
        ({"tests": [PAIR | {"points": 1}, PAIR], "stop_at_first_failure": False}, "test 2"),
    ],
)
def test_keys_that_could_not_be_honoured_are_refused(refusal, keys, said):
    assert said in refusal(**{"tests": [PAIR]} | keys)

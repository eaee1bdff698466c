"""Whatever a package holds, it loads or is refused by name; how it was saved changes nothing."""

import json
import re
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judgeline.errors import PackageError
from judgeline.formats.kattis.group_settings import FolderSettings
from judgeline.formats.kattis.metadata import ProblemYaml, StatedLimits
from judgeline.formats.kattis.rules import SolutionRule
from judgeline.formats.load import load_package
from judgeline.model.outcome import TestOutcome
from judgeline.model.problem import JuryScore
from judgeline.model.settings import read_judge_settings
from judgeline.scoring.advance import Done, advance
from services.judging.stored_package import package_json, read_package
from tests.support.packages import DOUBLE, kattis, write_package, zip_package
from tests.support.polygon import group, polygon

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
WORDS = ["", "min", "sum", "custom", "scoring", "unbounded", "0 100", "sample", "a", "AC", "é\0"]
ODD = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 0.0004, 2.5, 1e308, 10**30, "nan", "\ud800", *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=3,
)
TESTS = {"sample/1": 1, "secret/a/1": 2, "secret/a/2": 3, "secret/b/1": 4}
SUBTASKS = polygon(
    ['sample="true" group="a" points="0"', 'group="a" points="40"', 'group="b" points="60"'],
    [group("a", "each-test"), group("b", "complete-group", "a", attributes='points="60"')],
    judging='input-file="" output-file=""',
    solutions=[("main", "a.py")],
) | {"a.py": DOUBLE}
SETTINGS = kattis(
    "name: Été\ntype: scoring\nlimits:\n  memory: 64\n",
    {
        ".timelimit": "1.5\n",
        "domjudge-problem.ini": "timelimit = '1.5'\n",
        "data/secret/a/testdata.yaml": "accept_score: 5\n",
        "submissions/accepted/a.py": DOUBLE,
    },
    TESTS,
)


def odd_settings(keys):
    return st.dictionaries(st.sampled_from(sorted(keys)), ODD, max_size=2)


@pytest.fixture
def load(tmp_path, blobs, catalog):
    def load(files, *, zipped=False, file=""):
        folder = tmp_path / mkdtemp(dir=tmp_path)
        path = (
            zip_package(folder / "p.zip", files) if zipped else write_package(folder / "p", files)
        )
        return load_package(path / file, blobs, catalog, read_judge_settings())

    return load


def flawless_result(problem):
    outcomes = {}
    while not isinstance(decision := advance(problem, outcomes), Done):
        outcomes |= {key: TestOutcome(key=key, verdict="accepted") for key in decision.steps}
    return decision.result


def check_loads_or_names_a_file(load, files, **options):
    try:
        package = load(files, **options)
    except PackageError as error:
        assert error.file and error.cause and str(error).encode()
    else:
        assert package_json(package) == package.model_dump_json().encode()
        assert read_package(package.model_dump_json()) == package
        result = flawless_result(package.problem)
        if any(test.jury_score is JuryScore.REQUIRED for test in package.problem.tests):
            assert result.status == "infrastructure_failure"  # These outcomes carry no score.
        else:
            assert (result.status, result.verdict) == ("judged", "accepted")


@seeded
@given(odd_settings(ProblemYaml.model_fields), odd_settings(StatedLimits.model_fields))
def test_odd_kattis_metadata(load, metadata, limits):
    check_loads_or_names_a_file(load, kattis(json.dumps({"limits": limits} | metadata)))


@seeded
@given(
    st.sampled_from(["legacy", "2025-09"]),
    st.sampled_from(["data", "data/secret", "data/secret/a"]),
    odd_settings(FolderSettings.model_fields),
)
def test_odd_kattis_groups(load, version, folder, own):
    files = {f"{folder}/testdata.yaml": json.dumps(own)}
    metadata = f"problem_format_version: {version}\ntype: scoring"
    check_loads_or_names_a_file(load, kattis(metadata, files, TESTS))


@seeded
@given(
    st.sampled_from(["accepted", "*", "{"]), odd_settings([*SolutionRule.model_fields, "secret"])
)
def test_odd_claims_about_solutions(load, pattern, rule):
    rules = {"submissions/submissions.yaml": json.dumps({pattern: rule})}
    check_loads_or_names_a_file(load, SETTINGS | rules)


@seeded
@given(st.data())
def test_odd_polygon_values(load, data):
    text = SUBTASKS["problem.xml"]
    spans = [found.span() for found in re.finditer(r'(?<==")[^"]*|(?<=>)[^<\s]+', text)]
    start, end = data.draw(st.sampled_from(spans))
    value = data.draw(st.sampled_from(["", "0", "-1", "9" * 19, "nan", "b", "../x", "/", "%09d"]))
    check_loads_or_names_a_file(load, SUBTASKS | {"problem.xml": text[:start] + value + text[end:]})


@seeded
@given(
    odd_settings(["tests", "title", "languages", "time_limit_ms", "complexity_generator"]),
    odd_settings(["input", "expected", "hidden", "name"]),
)
def test_odd_json_values(load, document, test):
    text = json.dumps({"tests": [{"input": "", "expected": ""} | test]} | document)
    check_loads_or_names_a_file(load, {"p.json": text}, file="p.json")


@settings(seeded, max_examples=20)
@given(st.sampled_from([SETTINGS, SUBTASKS]), st.booleans(), st.data())
def test_each_file_may_be_saved_its_own_way(load, files, zipped, data):
    def saved(text):
        text = text.removesuffix(data.draw(st.sampled_from(["", "\n"])))
        text = text.replace("\n", data.draw(st.sampled_from(["\n", "\r\n", "\r"])))
        return text.encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))

    assert load({name: saved(text) for name, text in files.items()}, zipped=zipped) == load(files)


@settings(seeded, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 99)), min_size=1), st.booleans())
def test_a_flawless_solution_earns_all_of_polygons_points(load, tests, complete):
    policy = "complete-group" if complete else "each-test"
    rows = [f'group="{name}" points="{tenths / 10}"' for name, tenths in tests]
    groups = [group("a", policy, "c"), group("b", policy), group("c", policy, "b")]
    result = flawless_result(load(polygon(rows, groups)).problem)
    assert result.verdict == "accepted"
    assert result.score == pytest.approx(sum(tenths for _, tenths in tests) / 10)

"""What a run may ask for. Nothing here runs a program."""

import base64
import io
import random

import pytest
from pydantic import ValidationError

from contracts import runs
from contracts.run_translation import BadRun, run_request
from contracts.runs import RunRequested
from judgeline.evaluation.compare import comparator_for
from judgeline.evaluation.runnable import builds_for
from judgeline.model.base import MIB, first_mistake
from judgeline.model.evaluation import Lines


@pytest.fixture
def read(catalog, blobs):
    def request_of(**fields):
        order = RunRequested.model_validate({"language": "c", "source": "int main(){}"} | fields)
        return run_request(order, catalog, blobs.add_bytes)

    return request_of


def refusal(read, **fields):
    with pytest.raises((ValidationError, BadRun)) as caught:
        read(**fields)
    error = caught.value
    return first_mistake(error) if isinstance(error, ValidationError) else str(error)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"language": "cobol-74"}, "language: unknown language"),
        ({"language": "build-script"}, "language: 'build-script' serves only scripts"),
        ({"source": None}, "exactly one of source"),
        ({"source_base64": "AA=="}, "exactly one of source"),
        ({"source": None, "source_base64": "@"}, "source_base64: is not base64"),
        ({"source": None, "source_base64": b"\xff\xfe\x00\xd8a"}, "damaged UTF-16"),
        ({"source": "x" * (MIB + 1)}, "source: It is over the limit"),
        ({"stdin": "1 2"}, "stdin: unknown key"),
        ({"tests": [{"expected_output": "3"}]}, "tests.0.expected_output: unknown key"),
        ({"tests": [{"stdin": "", "stdin_base64": ""}]}, "not both"),
        ({"tests": []}, "tests: "),
        ({"tests": [{}] * (runs.MAX_TESTS + 1)}, "at most 100"),
        ({"tests": [{"stdin_base64": bytes(MIB)}] * 17}, "tests: With the source and files"),
        ({"tests": [{"expected_base64": b"\xff"}], "compare": {"by": "text"}}, "not UTF-8"),
        ({"compare": {"by": "lines", "tolerance": 0.1}}, "only with 'tokens'"),
        ({"files": {str(n): "" for n in range(runs.MAX_FILES + 1)}}, "at most 200"),
        ({"files": {"big": bytes(16 * MIB)}}, "files: They are over"),
        ({"files": {"main.c": ""}}, "is the source's name"),
        ({"files": {"a": "", "a.txt": "", "a/b": ""}}, "both a file and a folder"),
        ({"limits": {"time_ms": 5}}, "limits.time_ms: unknown key"),
        ({"limits": {"timeMs": 0}}, "limits.timeMs"),
        ({"limits": {"timeMs": 30_001}}, "limits.timeMs"),
        ({"limits": {"memoryBytes": 2**40}}, "limits.memoryBytes"),
        ({"limits": {"outputBytes": 17 * MIB}}, "limits.outputBytes"),
        ({"arguments": ["a\0b"]}, "arguments.0"),
        ({"scripts": True}, "a file named run, and no source"),
        ({"language": "python3", "compiler_options": ["-O"]}, "'-O' is not allowed"),
    ],
)
def test_a_bad_request_is_refused_by_the_name_of_its_field(read, fields, said):
    assert said in refusal(read, **fields)


@pytest.mark.parametrize(
    "name",
    ["../x", "/etc/x", "a/../../x", "a//b", ".", "", "a/", "..\\x", "a\0", "a\nb", "é" * 101],
)
def test_a_file_name_cannot_leave_the_working_folder(read, name):
    assert refusal(read, files={name: ""}).startswith("files.")


@pytest.mark.parametrize(
    "option",
    [
        *("-o", "-o/x", "@x", "-fplugin=x", "-Wl,-x", "-B.", "-specs=x", "-O2 -g", "-O2\n", ""),
        *("-I/", "-I..", "-Ia/../..", "-I./..", "-I=a", "-I-"),
    ],
)
def test_a_compiler_option_outside_the_list_is_refused(read, option):
    assert "is not allowed" in refusal(read, compiler_options=["-O2", option])


def test_compiler_options_are_part_of_the_build_key_and_limits_are_not(read, builder):
    def key(**fields):
        request = read(**fields)
        return builder.build_key(*builds_for(request.problem(), request.program)[0])

    assert key() == key(limits={"memoryBytes": 32 * MIB}, tests=[{"stdin": "1"}], arguments=["x"])
    assert len({key(), key(compiler_options=["-O0"]), key(compiler_options=["-O1"])}) == 3


def test_null_means_the_default(read):
    nulls = dict.fromkeys(("files", "arguments", "limits", "tests", "compare", "run_id"))
    assert read(**nulls) == read(limits={"timeMs": None}, tests=[{"stdin": None}]) == read()


def test_text_as_people_save_it_is_the_same_request_and_base64_stays_exact(read, blobs):
    saved = read(
        source="\ufeffint main(){}\r\n", tests=[{"stdin": "\ufeff1\r\n", "expected": "\ufeff2\r\n"}]
    )
    assert saved == read(tests=[{"stdin": "1\n", "expected": "2\n"}])
    exact = read(tests=[{"stdin_base64": base64.encodebytes(b"1\r\n" * 40).decode()}])
    assert blobs.read(exact.tests[0].stdin) == b"1\r\n" * 40


def lines_differ(output, answer):
    comparator = comparator_for(Lines(), io.BytesIO(answer))
    comparator.feed(output[:1])
    comparator.feed(output[1:])
    return (found := comparator.finish()) and found.place


def test_lines_are_compared_without_the_whitespace_at_their_ends():
    def plainly(data):
        blanks = b" \t\r\n\0"
        return b"\n".join(line.rstrip(blanks) for line in data.split(b"\n")).rstrip(blanks)

    chance = random.Random(1)
    for _ in range(5000):
        pair = [bytes(chance.choices(b"a\xff \t\r\n\0", k=chance.randrange(6))) for _ in range(2)]
        assert bool(lines_differ(*pair)) == (plainly(pair[0]) != plainly(pair[1])), pair


@pytest.mark.parametrize(
    ("output", "place"),
    [
        (b"1\n2", "The output ends too early"),
        (b" 1\n2\n3", "The output differs on line 1"),
        (b"1\n22\n3", "The output differs on line 2"),
        (b"1\n2\n3\n4", "The output differs on line 4"),
    ],
)
def test_a_difference_names_its_line(output, place):
    assert lines_differ(output, b"1\n2\n3\n") == place

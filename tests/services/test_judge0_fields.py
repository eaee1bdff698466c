"""What a submission's fields mean, and how a run's result is worded."""

import base64
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from contracts.runs import RunStatus
from judgeline.runs.compiler_options import refused_option
from services.store.platforms import PlatformSettings
from services.web.judge0.fields import Invalid, read_submission
from services.web.judge0.languages import BY_ID, LANGUAGES, toolchain_for_scripts
from services.web.judge0.orders import order_for
from services.web.judge0.replies import result_of, shown
from tests.support.judge0 import zipped

HOSTS = ["Hooks.Example.org", "10.0.0.7:8000", "secure.example:443", "[::1]", "żółw.example"]


@pytest.fixture
def order(catalog, tmp_path):
    def order(in_base64=False, **fields):
        sent = {"source_code": "AAAA", "language_id": 54} | fields
        hosts = PlatformSettings(callback_hosts=HOSTS).callback_hosts
        submission = read_submission(sent, in_base64=in_base64, served=BY_ID, hosts=hosts)
        return order_for(submission, catalog, lambda: tmp_path)

    return order


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("source_code", " \n", "can't be blank"),
        ("source_code", None, "can't be blank"),
        ("source_code", ["a"], "must be a string"),
        ("language_id", None, "can't be blank"),
        ("language_id", "c", "is not a number"),
        ("language_id", 150000, "language with id 150000 doesn't exist"),
        ("language_id", 70, "language with id 70 doesn't exist"),
        ("language_id", 34, "language with id 34 is archived and cannot be used anymore"),
        ("cpu_time_limit", 15.5, "must be less than or equal to 15.0"),
        ("cpu_time_limit", "NaN", "is not a number"),
        ("cpu_extra_time", 6, "must be less than or equal to 5.0"),
        ("wall_time_limit", 21, "must be less than or equal to 20.0"),
        ("wall_time_limit", 0.5, "must be greater than or equal to 1"),
        ("memory_limit", 512001, "must be less than or equal to 512000"),
        ("memory_limit", 2047, "must be greater than or equal to 2048"),
        ("stack_limit", 128001, "must be less than or equal to 128000"),
        ("max_file_size", 4097, "must be less than or equal to 4096"),
        ("max_processes_and_or_threads", 121, "must be less than or equal to 120"),
        ("number_of_runs", 21, "must be less than or equal to 20"),
        ("enable_network", True, "enabling network is not allowed"),
        ("enable_network", "true", "enabling network is not allowed"),
        ("compiler_options", "-" * 513, "is too long (maximum is 512 characters)"),
        ("command_line_arguments", "'a", "cannot be split into words: no closing quotation"),
        ("additional_files", "?", "is not base64"),
        ("additional_files", "AAAA", "the file is not a zip"),
        ("additional_files", zipped({"../a": ""}), "the path '../a' leaves the zip"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_field_is_refused_in_judge0s_words(order, field, value, reason):
    with pytest.raises(Invalid) as raised:
        order(**{field: value})
    assert raised.value.body == {field: [reason]}


def test_every_wrong_field_is_named(order):
    with pytest.raises(Invalid) as raised:
        order(language_id=71, compiler_options="-O", source_code="")
    assert raised.value.body == {
        "source_code": ["can't be blank"],
        "compiler_options": ["setting compiler options is only allowed for compiled languages"],
    }


def test_a_file_that_unpacks_past_the_limit_is_refused(order):
    with pytest.raises(Invalid, match="unpacks to more than 10,485,760 bytes"):
        order(additional_files=zipped({"big": bytes(10240 * 1024 + 1)}))


def test_null_and_blank_mean_the_default_and_numbers_may_be_strings(order):
    blanks = {"memory_limit": None, "stack_limit": "", "callback_url": "", "compiler_options": ""}
    made = order(language_id="71", cpu_time_limit="1.1", stdin=5, unknown=1, **blanks)
    assert made.limits.model_dump() == {
        "time_ms": 1100,
        "wall_ms": 10_000,
        "processes": 60,
        "memory_bytes": 128_000 * 1024,
        "stack_bytes": 64_000 * 1024,
        "file_bytes": 1 << 20,
        "output_bytes": 1 << 20,
    }
    assert made.tests[0].contents() == (b"5", None)
    assert order(cpu_time_limit=0).limits.time_ms == 15_000


@pytest.mark.parametrize("text", ["aGVsbG8=", "aGVs\nbG8=\n", "aGVs\r\nbG8", " aGVsbG8= "])
def test_base64_may_have_line_breaks_and_lack_its_padding(order, text):
    assert order(in_base64=True, source_code=text).source_base64 == b"hello"


def test_base64_goes_out_in_lines_of_sixty():
    text = shown({"stdout": bytes(100)}, ["stdout"], in_base64=True)["stdout"]
    assert [len(line) for line in text.split("\n")] == [60, 60, 16, 0]
    assert base64.b64decode(text) == bytes(100)


@pytest.mark.parametrize(
    ("language_id", "text", "options"),
    [
        (54, " -O3  --std=c++17 -D N=1 -lm; ", ["-O3", "--std=c++17", "-DN=1", "-lm"]),
        (73, "-O --edition 2021 -C opt-level=2", ["-Copt-level=2"]),
        (74, "--target es2020 --lib es2020,dom --noEmitOnError", ["--noEmitOnError"]),
        (50, "-I include/lib-1 -I. -static-libgcc", ["-Iinclude/lib-1", "-I.", "-static-libgcc"]),
        (51, "-r:System.Numerics.dll -d:A", ["-d:A"]),
        (62, "-encoding UTF-8 -cp . --release 17", ["--release=17"]),
        (61, "-O0 -Wall -XLambdaCase", ["-O0", "-Wall", "-XLambdaCase"]),
        (81, "-deprecation", ["-deprecation"]),
    ],
)
def test_compiler_options_are_split_as_people_write_them(
    order, catalog, language_id, text, options
):
    made = order(language_id=language_id, compiler_options=text)
    assert list(made.compiler_options) == options
    assert refused_option(options, catalog.get(made.language)) is None


def test_arguments_are_grouped_by_quotes_and_never_expanded(order):
    made = order(command_line_arguments="""a "b c" 'd e' $HOME * `id` > f""")
    assert made.arguments == ("a", "b c", "d e", "HOME", "*", "id", "f")


def test_an_additional_file_never_replaces_the_source(order):
    files = zipped({"script.py": "other", "main.py": "AAAA", "a/b.txt": "1\r\n"})
    made = order(language_id=71, additional_files=files)
    assert (made.source_base64, made.files) == (b"AAAA", {"a/b.txt": b"1\r\n"})


@pytest.mark.parametrize(
    ("fields", "body"),
    [
        ({"additional_files": zipped({"run": ""})}, {"source_code": ["must be blank"]}),
        ({"source_code": None}, {"additional_files": ["can't be blank"]}),
        (
            {"source_code": "", "additional_files": zipped({"a/run": ""})},
            {"additional_files": ["must have a script named run at its top"]},
        ),
    ],
)
def test_a_multi_file_program_needs_a_run_script_and_no_source(order, fields, body):
    with pytest.raises(Invalid) as raised:
        order(language_id=89, **fields)
    assert raised.value.body == body


@pytest.mark.parametrize(
    ("script", "toolchain"),
    [
        (b"#!/bin/bash\ncd src && javac *.java", "java21"),
        (b"exec /usr/bin/node main.js", "javascript"),
        (b"# node is not used\ng++ go.cpp -o go\necho ruby ", "build-script"),
        (b"./go < input", "build-script"),
        (b"GOCACHE=/tmp/.cache/go-build go build main.go", "go"),
        (b"if ! javac Main.java; then exit 1; fi", "java21"),
    ],
)
def test_the_commands_of_the_scripts_choose_the_toolchain(script, toolchain):
    assert toolchain_for_scripts([script]) == toolchain


def test_the_scripts_find_judge0s_programs_on_their_path(order):
    kept = b"#!/usr/bin/env bash\n./usr/bin/own\n"
    script = kept + b"/usr/bin/perl a; /usr/local/bin/b $(/usr/local/gcc-9.2.0/bin/g++ c)\n"
    made = order(language_id=89, source_code=None, additional_files=zipped({"run": script}))
    assert (made.language, made.files["run"]) == ("perl", kept + b"perl a; b $(g++ c)\n")


@pytest.mark.parametrize(
    "url",
    [
        *("https://hooks.example.org/a?b=c", "http://HOOKS.example.org:81", "http://[::1]:5/"),
        *("http://10.0.0.7:8000/", "https://secure.example/", "https://żółw.example/"),
    ],
)
def test_a_callback_may_go_to_a_listed_host(order, url):
    assert order(callback_url=url).language == "cpp17-gcc"


@pytest.mark.parametrize(
    "url",
    [
        *("http://example.org/", "http://hooks.example.org.other.example/", "http://10.0.0.7/"),
        *("http://hooks.example.org@other.example/", "http://other.example#@hooks.example.org"),
        *("ftp://hooks.example.org/", "hooks.example.org", "http://secure.example/", "http://"),
    ],
)
def test_a_callback_may_go_nowhere_else(order, url):
    with pytest.raises(Invalid) as raised:
        order(callback_url=url)
    assert raised.value.body == {"callback_url": ["setting callback is not allowed"]}


@pytest.mark.parametrize("host", ["", "*.example.org", "https://example.org", "a/b", "u@a", "a:b"])
def test_a_listed_host_is_only_a_host(host):
    with pytest.raises(ValidationError, match="must be a host"):
        PlatformSettings(callback_hosts=[host])


def worded(*tests, state="done", **fields):
    usual = {"verdict": "accepted", "message": "", "exit_code": 0, "signal": None}
    usual |= {"stdout": "", "stderr": "", "stdout_truncated": False, "stderr_truncated": False}
    usual |= {"time_ms": 1, "wall_ms": 1, "memory_bytes": 1024}
    known = {"run_id": "", "language": "", "metadata": None, "finished_at": None}
    tests = [usual | test for test in tests]
    status = RunStatus(state=state, created_at=datetime.now(UTC), tests=tests, **known, **fields)
    return result_of(status, 54, False)


def test_the_states_before_a_result():
    assert [worded(state=each) for each in ("queued", "building", "running")] == [
        *({"status": 1}, {"status": 1}, {"status": 2})
    ]


def test_our_own_failure_is_an_internal_error():
    result = worded(status="infrastructure_failure", detail="The disk is full.")
    assert result == {"status": 13, "message": b"The disk is full."}


def test_a_build_that_takes_too_long_says_so():
    result = worded(verdict="compilation_error", cause="build_time_limit", detail="too slow")
    assert result == {"status": 6, "compile_output": b"Compilation time limit exceeded."}


def test_a_file_named_after_the_time_limit_is_no_slow_build():
    detail = "time limit.cpp is damaged UTF-16; save it as UTF-8"
    assert worded(verdict="compilation_error", detail=detail)["compile_output"] == detail.encode()


def test_several_runs_count_up_to_the_first_failure_and_give_their_means():
    wrong = {"verdict": "wrong_answer", "time_ms": 30, "memory_bytes": 3072, "stdout": "b"}
    result = worded({"time_ms": 10}, wrong, {"time_ms": 900})
    assert [result[name] for name in ("status", "time", "memory", "stdout")] == [
        4,
        "0.020",
        2,
        b"b",
    ]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_an_output_is_not_cut_within_a_character(stream):
    half = {f"{stream}_base64": base64.b64encode(data := "a€€".encode()[:-1]).decode()}
    assert worded(half | {f"{stream}_truncated": True})[stream] == "a€".encode()
    assert worded(half)[stream] == data


def test_the_manual_has_every_id_with_its_real_version(catalog, pytestconfig):
    rows = (
        f"| {', '.join(map(str, each.ids))} | {each.name(catalog)} | `{each.toolchain}` |\n"
        for each in LANGUAGES
    )
    page = (pytestconfig.rootpath / "docs" / "judge0.md").read_text()
    assert f"|---|\n{''.join(rows)}\n" in page
    assert len(BY_ID) == sum(len(each.ids) for each in LANGUAGES)

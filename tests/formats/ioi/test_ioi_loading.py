import json
from itertools import count

import pytest

from judgeline.assignment.modes import Mode, in_mode
from judgeline.assignment.overlay import apply_assignment
from judgeline.errors import PackageError
from judgeline.formats.ioi.pipes import pipes_of, processes_in
from judgeline.formats.load import load_package
from judgeline.model.base import MIB
from judgeline.model.settings import read_judge_settings
from services.judging.stored_package import read_package
from tests.support.ioi import CHECKER, MANAGER, exported, italian, tps, with_graders, without
from tests.support.packages import DOUBLE, write_package, zip_package
from tests.support.problems import AC, result_of

GEN = "# sizes\n#ST: 40\n#STNAME: small\n#COPY: a.txt\n2 # two\n\n# ST: 60\n#STDEP: small\n3\n4\n"
COMPLETE = "memory_limit: 64\nn_input: 4\n"
GENERATE = "`judgeline generate PROBLEM --out DIR`"
TALKING = {"type": "Communication", "has_checker": None}


@pytest.fixture
def load(tmp_path, blobs, catalog):
    numbers = count()

    def load(files, **options):
        folder = write_package(tmp_path / str(next(numbers)) / "twice", files)
        return load_package(folder, blobs, catalog, read_judge_settings(), **options)

    return load


def subtasks_of(package):
    problem = package.problem
    return [
        (group.name, group.max_score, [problem.test(n).name for n in group.children])
        for group in problem.scoring.children
    ]


def scored_by(score_type, parameters):
    more = f"score_type: {score_type}\nscore_type_parameters: {parameters}\n"
    return italian(more, {"check/checker.py": CHECKER})


@pytest.mark.parametrize(
    ("files", "prefixes"), [(tps(), ["", "", ""]), (exported(), ["00-", "01-", "02-"])]
)
def test_both_layouts_of_tps_give_limits_subtasks_and_samples(load, files, prefixes):
    package = load(files)
    problem = package.problem
    assert (package.name, package.type, package.warnings) == ("Twice", "standard-io@1", ())
    assert (problem.limits.time_ms, problem.limits.memory_bytes) == (5000, 256 * MIB)
    assert subtasks_of(package) == [
        (f"{prefixes[0]}samples", 0, ["t1"]),
        (f"{prefixes[1]}small", 30, ["t1", "t2"]),
        (f"{prefixes[2]}full", 70, ["t1", "t2", "t3", "t4"]),
    ]
    assert [test.same_as for test in problem.tests] == [None, 1, None, 1, 3, None, None]
    assert [test.visibility for test in problem.tests] == ["visible", *["secret"] * 6]


def test_an_export_without_subtasks_shares_100_points(load):
    problem = load(without(exported(), "subtasks/")).problem
    assert [test.max_score for test in problem.tests] == [25] * 4


def test_an_export_may_list_tests_that_were_deleted(load):
    package = load(without(exported(), "tests/t3."))
    assert subtasks_of(package)[2] == ("02-full", 70, ["t1", "t2", "t4"])
    assert "tests/t3.in: is listed in subtasks/02-full.json but is missing" in package.warnings[0]


def test_a_source_task_without_subtasks_needs_no_mapping(load):
    files = without(tps({"subtasks.json": '{"subtasks": {}}'}), "tests/mapping")
    assert [test.max_score for test in load(files).problem.tests] == [25] * 4


def test_the_settings_alone_are_no_problem(tmp_path, blobs, catalog):
    file = write_package(tmp_path / "twice", tps()) / "problem.json"
    with pytest.raises(PackageError, match="give the folder that holds it"):
        load_package(file, blobs, catalog, read_judge_settings())


def test_the_first_protocol_gives_parameters_as_json_in_a_string(load):
    stated = {"compilation": "alone", "io_0_inputfile": "in.txt", "user_managers": "[]"}
    parameters = json.dumps({f"task_type_parameters_Batch_{k}": v for k, v in stated.items()})
    spec = load(exported(task_type_params=parameters)).problem.takes
    assert (spec.input_file, spec.output_file) == ("in.txt", None)


def test_a_task_with_a_grader_shows_no_sample_and_runs_no_custom_input(load):
    problem = load(with_graders()).problem
    assert set(problem.takes.languages) == {"c", "java", "python"}
    assert {test.visibility for test in problem.tests} == {"secret"}
    custom = in_mode(problem, Mode.CUSTOM)
    assert (custom.tests, "grader is secret" in custom.skip_reason) == ((), True)


def test_a_grader_gets_public_headers_but_not_the_managers(load):
    files = {
        "graders/stub.cpp": '#include "twice.h"\n',
        "graders/manager.cpp": '#include "answers.h"\n',
        "graders/answers.h": "",
        "attachments/cpp/twice.h": "",
    }
    problem = load(exported(files, task_type="Communication", task_type_params="{}")).problem
    assert [file.name for file in problem.takes.included[0].files] == ["stub.cpp", "twice.h"]
    manager = problem.evaluation.manager.program
    assert [file.name for file in manager.files] == ["manager.cpp", "answers.h"]


@pytest.mark.parametrize(
    ("more", "settings", "has_checker"),
    [
        ({}, {}, False),
        ({}, {"has_checker": True}, True),
        ({"scripts/templates/run.judge.sh": ""}, {}, True),
    ],
)
def test_a_checker_follows_a_manager_only_if_the_task_uses_it(load, more, settings, has_checker):
    files = {"grader/manager.py": MANAGER, "checker/checker.py": CHECKER} | more
    assert bool(load(tps(files, **TALKING | settings)).problem.evaluation.checker) == has_checker


@pytest.mark.parametrize(
    ("user_io", "stub", "manager", "pipes"),
    [
        (None, "int id = atoi(argv[1]); // argv[2]", 'fopen(argv[2], "w");', "standard"),
        (None, 'in = fopen(argv[1], "r"); out = fopen(argv[2], "a");', "", "named"),
        (None, 'in = fopen(argv[2], "r"), out = fopen(argv[1], "w");', "", "named_writing_first"),
        (
            None,
            "new FileInputStream(args[1]);\nnew FileOutputStream(args[0]);",
            "",
            "named_writing_first",
        ),
        ("fifo_io", "", "ofstream to(argv[1]);", "named_writing_first"),
        ("fifo_io", "", "open(argv[1 + 2 * i], O_RDONLY);", "named"),
        ("std_io", 'fopen(argv[2], "w");', "", "standard"),
    ],
)
def test_the_sources_tell_how_the_pipes_are_used(user_io, stub, manager, pipes):
    assert pipes_of(user_io, [stub.encode()], manager.encode()) == pipes


def test_a_managers_log_file_is_no_further_process():
    assert processes_in(b"argv[1], argv[2], argv[3]") == 1
    assert processes_in(b"argv[1], argv[2], argv[3], argv[4], argv[5]") == 2


def test_gen_gives_an_italian_tasks_subtasks(load):
    assert subtasks_of(load(italian("n_input: 4\n", {"gen/GEN": GEN}))) == [
        ("small", 40, ["000", "001"]),
        ("2", 60, ["000", "001", "002", "003"]),
    ]


def test_italian_keys_and_defaults(load):
    settings = "nome_breve: due\nnome: Due\ntimeout: 0.5\nmemlimit: 64\nrisultati: 0, 2\n"
    package = load(italian() | {"task.yaml": settings + "total_value: 10\ntoken_mode: infinite\n"})
    problem = package.problem
    assert (package.name, package.warnings, problem.scoring.max_score) == ("Due", (), 10)
    assert (problem.limits.time_ms, problem.limits.memory_bytes) == (500, 64 * MIB)
    assert (problem.takes.input_file, problem.takes.output_file) == ("input.txt", "output.txt")
    assert [test.visibility for test in problem.tests] == ["secret", "hidden"] * 2


@pytest.mark.parametrize(
    ("more", "public"),
    [("", 0), ("public_testcases:\n", 0), ("risultati: 0\n", 1), ("public_testcases: all\n", 4)],
)
def test_only_the_tests_that_are_said_to_be_public_are(load, more, public):
    visibilities = [test.visibility for test in load(italian(more)).problem.tests]
    assert visibilities == ["secret"] * public + ["hidden"] * (4 - public)


@pytest.mark.parametrize(
    ("settings", "has_checker"),
    [({}, False), ({"has_checker": True}, True), ({"task_type": "Communication2017"}, True)],
)
def test_in_an_export_the_manager_alone_decides(load, settings, has_checker):
    files = {"graders/manager.py": MANAGER, "checker/checker.py": CHECKER}
    talking = {"task_type": "Communication", "task_type_params": [1, "alone", "std_io"]}
    package = load(exported(files, **talking | settings))
    assert bool(package.problem.evaluation.checker) == has_checker != bool(package.warnings)


def test_a_sample_grader_for_participants_is_no_misplaced_one(load):
    assert load(italian(COMPLETE, {"att/grader.cpp": "", "testo/checker.py": ""})).warnings == ()


def test_a_guessed_number_of_processes_is_pointed_out(load):
    package = load(italian(COMPLETE, {"check/manager.py": f"{MANAGER}sys.argv[3], sys.argv[4]"}))
    assert package.problem.evaluation.processes == 2
    assert "gives no num_processes" in package.warnings[0]


def test_a_file_name_without_a_value_means_a_standard_stream(load):
    spec = load(italian(streams="infile:\noutfile:\n")).problem.takes
    assert (spec.input_file, spec.output_file) == (None, None)


@pytest.mark.parametrize(
    "parameters",
    [
        "[[40, 1], [60, 3]]",
        "[[40, '000'], [60, '001|002|003']]",
        "[[40, '0+$'], [60, '.*[1-3]']]",
        "[{max_score: 40, testcases: ['000']}, {max_score: 60, testcases: ['001', '002', '003']}]",
    ],
)
def test_cms_parameters_name_tests_by_count_pattern_or_list(load, parameters):
    package = load(scored_by("GroupMin", parameters))
    assert subtasks_of(package) == [("1", 40, ["000"]), ("2", 60, ["001", "002", "003"])]


def test_gen_may_give_another_total_if_the_settings_agree(load):
    files = italian("total_value: 40\n", {"gen/GEN": "#ST: 40\n1\n2\n3\n4\n"})
    assert load(files).problem.scoring.max_score == 40


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        (
            scored_by("GroupMin", "[[40, 1], [60, 1]]"),
            "input/input2.txt: is in no subtask of task.yaml, so it is left out, with 1 more",
        ),
        (scored_by("GroupMin", "[[100, '00[023]']]"), "input/input1.txt: is in no subtask"),
        (italian("", {"gen/GEN": "1\n2\n3"}), "input/input3.txt: lies beyond the 3 tests"),
        (italian("", {"input/input04.txt": "5"}), "input/input04.txt: is not named like"),
        (italian(), "task.yaml: has no memory_limit"),
        (italian(), "task.yaml: has no n_input or score_type"),
        (tps({"tests/t5.in": "5"}), "tests/t5.in: is in no subtask"),
        (tps({"tests/t5.IN": "5"}), "tests/t5.IN: does not end in .in"),
    ],
)
def test_no_test_is_dropped_and_no_setting_is_supplied_without_a_warning(load, files, warning):
    assert any(each.startswith(warning) for each in load(files).warnings)


@pytest.mark.parametrize(("points", "total"), [(25, 88), (27, 86)])
def test_only_the_total_is_rounded_and_halves_go_to_the_even_digit(load, points, total):
    problem = load(scored_by("GroupMin", f"[[{points}, 1], [{100 - points}, 3]]")).problem
    result = result_of(problem, {"fraction": 0.5}, AC, AC, AC)
    assert result.tests[0].score == result.groups[0].score == points / 2
    assert result.score == total


def test_the_shares_of_tests_add_up_to_the_total(load):
    result = result_of(load(italian("total_value: 10\n")).problem, AC, AC, AC, AC)
    assert ([test.score for test in result.tests], result.score) == ([2.5] * 4, 10)


def test_an_assignment_can_change_a_subtasks_points(load, catalog):
    problem = load(scored_by("GroupMul", "[[40, 1], [60, 3]]")).problem
    changed = apply_assignment(problem, {"groups": [{"group": 2, "points": 10}]}, catalog)
    assert (changed.scoring.max_score, changed.test(2).max_score) == (50, 10)


def test_an_unstated_time_limit_is_derived_or_given(load):
    files = italian() | {"task.yaml": "name: twice\n"}
    assert load(files | {"sol/soluzione.py": DOUBLE}).time_limit_rule
    assert load(files, time_limit_ms=700).problem.limits.time_ms == 700
    with pytest.raises(PackageError, match=r"task\.yaml: time_limit: is not set.*--time-limit"):
        load(files)


WHOLE = [
    with_graders(),
    exported({"solutions/incorrect/a.py": DOUBLE}, task_type="OutputOnly", task_type_params=""),
    italian(
        "", {"gen/GEN": GEN, "check/manager.py": MANAGER, "sol/a.py": "# @check-zero: small\n"}
    ),
]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("files", WHOLE)
def test_files_saved_on_windows_give_the_same_package(
    load, tmp_path, blobs, catalog, files, encoding
):
    saved = {
        f"twice/{name}": text.rstrip("\n").replace("\n", "\r\n").encode(encoding)
        for name, text in files.items()
    }
    archive = zip_package(tmp_path / "twice.zip", saved | {"twice/subtasks/Thumbs.db": ""})
    assert load_package(archive, blobs, catalog, read_judge_settings()) == load(files)


@pytest.mark.parametrize("files", WHOLE)
def test_a_package_survives_being_stored(load, files):
    package = load(files)
    assert read_package(package.model_dump_json()) == package


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (without(tps(), "tests/"), ["tests/", GENERATE]),
        (without(tps(), "tests/mapping"), ["tests/mapping", GENERATE]),
        (without(tps(), "tests/t3."), ["tests/t3.in", GENERATE]),
        (without(exported(), "tests/t1."), ["tests/t1.in", GENERATE]),
        (without(exported(), "tests/t3.out"), ["tests/t3.out", GENERATE]),
        (without(italian("", {"gen/GEN": GEN}), "input/"), ["input/input0.txt", GENERATE]),
        (without(italian(), "output/output2"), ["output/output2.txt", GENERATE]),
        (without(italian("", {"gen/GEN": GEN}), "task.yaml"), ["gen/GEN: may hold limits, points"]),
        ({n: t for n, t in tps().items() if n.startswith("tests/")}, ["mapping: may hold"]),
        (tps({"tests/mapping": "tiny t1\n"}), ["line 1", "no subtask 'tiny'"]),
        (tps({"tests/mapping": "full t1\n"}), ["'small' has points but no tests"]),
        (tps(type="BatchAndOutput"), ["type: 'BatchAndOutput' is not supported"]),
        (tps(time_limt=2), ["time_limt", "'time_limit'"]),
        (tps(time_limit=None), ["time_limit: is missing"]),
        (tps(has_grader=None), ["grader/cpp/grader.cpp", "has_grader"]),
        (tps(has_checker=None), ["checker/checker.cpp", "has_checker"]),
        (tps(has_manager=True), ["has_manager"]),
        (tps(**TALKING), ["grader/manager.cpp: is missing"]),
        (tps(**TALKING, num_processes=17), ["num_processes", "16"]),
        (tps({"grader/grader.rs": ""}, has_grader=True), ["grader.rs", "only graders in"]),
        (tps(solutions={"a.py": ("", "wrong", {})}), ["a.py: 'wrong' is no verdict"]),
        (exported(memory_limit=256), ["memory_limit: counts bytes"]),
        (exported(task_type_params=["alone"]), ["task_type_params: must give"]),
        (exported(task_type_params='{"strict": 1}'), ["strict: is unknown"]),
        (italian() | {"task.yaml": "# Twice\n"}, ["task.yaml: is empty"]),
        (italian() | {"task.yaml": "time_limit: 1\n"}, ["task.yaml: name: Field required"]),
        (italian("", {"gen/GEN": ""}), ["gen/GEN: lists no tests"]),
        (italian("n_input: 4\n", {"gen/GEN": "# sizes\n"}), ["gen/GEN: lists no tests"]),
        (italian("", {"gen/GEN": "#ST: 40\n1\n2\n"}), ["40 points, not 100", "total_value: 40"]),
        (without(italian(), "input/input3"), ["input/input3.txt", GENERATE]),
        (italian("n_input: 3\n", {"gen/GEN": GEN}), ["n_input: is 3", "lists 4"]),
        (italian("", {"gen/GEN": f"0\n{GEN}"}), ["gen/GEN: line 3", "in no subtask"]),
        (italian("", {"gen/GEN": "#ST: many\n"}), ["gen/GEN: line 1", "'many'"]),
        (italian("", {"gen/GEN": "#st: 100\n1\n"}), ["gen/GEN: line 1", "capitals"]),
        (italian("", {"gen/cases.gen": ""}), ["gen/cases.gen", "task-maker"]),
        (italian("public_testcases: 0, 9\n"), ["public_testcases", "0 to 3"]),
        (italian("output_only_testcases: 1\n"), ["output_only_testcases"]),
        (italian("score_type: GroupMul\n"), ["score_type", "needs score_type_parameters"]),
        (scored_by("Best", "[[100, 4]]"), ["'Best' is not one of"]),
        (scored_by("GroupMin", "[[100, 5]]"), ["score_type_parameters.0", "past the last"]),
        (scored_by("GroupMin", "[[100, 'x']]"), ["no test matches 'x'"]),
        (scored_by("GroupMin", f"[[100, '{'(|)' * 40}x']]"), ["too involved"]),
        (scored_by("GroupThreshold", "[[100, 4]]"), ["must have a threshold"]),
        (italian("", {"check/checker": b"\x7fELF\0"}), ["check/checker", "give its source"]),
        (italian("", {"check/check.cpp": ""}), ["check/check.cpp: would not be run"]),
        (italian("", {"check/checker.exe": b"MZ\0"}), ["check/checker.exe: would not be used"]),
        (italian("", {"Cor/Correttore.cpp": ""}), ["Cor/Correttore.cpp", "check/checker.cpp"]),
        (italian("", {"checker.py.txt": ""}), ["checker.py.txt: would not be used"]),
        (italian("", {"graders/grader.cpp": ""}), ["graders/grader.cpp", "sol/grader.cpp"]),
        (italian("", {"sol/manager.cpp": ""}), ["sol/manager.cpp", "check/manager.cpp"]),
        (italian("num_processes: 2\n"), ["num_processes: needs a manager"]),
        (italian("timeout: 1\n"), ["timeout: differs from time_limit"]),
        (italian("", {"gen/GEN.txt": GEN.encode("utf-16")}), ["gen/GEN.txt: lists subtasks"]),
        (
            exported({"checker/checker": b"\x7fELF\0"}, task_type_params={"compilation": "alone"}),
            ["checker/checker: would not be used"],
        ),
        (without(exported({"subtask/1.json": "{}"}), "subtasks/"), ["subtask: would not be read"]),
        (italian("", {"check/controller.cpp": ""}), ["check/controller.cpp", "manager"]),
        (italian("", {"sol/stub.cpp": ""}), ["sol/stub.cpp: would not be used"]),
        (italian("", {"managers/checker.py": ""}), ["Terry"]),
        ({"task.toml": ""}, ["task.yaml: is missing", "task-maker"]),
    ],
)
def test_what_is_not_honoured_is_refused_by_name(load, files, words):
    with pytest.raises(PackageError) as refusal:
        load(files)
    assert all(word in str(refusal.value) for word in words), refusal.value

from datetime import UTC, datetime

import pytest

from judgeline.errors import PackageError
from judgeline.formats.load import load_package
from judgeline.model.evaluation import JuryProtocol
from judgeline.model.program import Submission
from judgeline.model.settings import read_judge_settings
from judgeline.policy.admit import admit
from judgeline.policy.dictionary import Dictionary
from services.judging.stored_package import package_json, read_package
from tests.support.marathon import config, jar_of, phase
from tests.support.packages import write_package, zip_package

LAST_SEED = 2**63 - 1


@pytest.fixture
def load(tmp_path, blobs, catalog):
    def load(text, **files):
        files = {"config.yml": text, "tester.py": "print()\n", **files}
        return load_package(
            write_package(tmp_path / "p", files), blobs, catalog, read_judge_settings()
        )

    return load


def test_each_phase_is_a_problem_and_shared_ids_share_their_times(load):
    package = load(
        "type: marathon@1\nname: 2048\nurl: https://example.org/1\nscoreDirection: MINIMIZE\n"
        "tester: {source: tester.py, language: python3}\ncpus:\ntestTimeout: 1500\n"
        "system: {phaseId: 9, startSeed: '500', numberOfTests: 1}\n"
        "example: {phaseId: a, startSeed: 1, numberOfTests: 2, opensAt: 2030-01-01T12:00:00+02}\n"
        "provisional: {phaseId: a, startSeed: 7, numberOfTests: 1, closesAt: '2030-02-01T00:00Z'}\n"
    )
    assert (package.name, package.url, package.warnings) == ("2048", "https://example.org/1", ())
    assert (package.ranking.direction, package.ranking.relative) == ("MINIMIZE", True)
    times = (datetime(2030, 1, 1, 10, tzinfo=UTC), datetime(2030, 2, 1, tzinfo=UTC))
    assert [(p.name, p.id, p.opens_at, p.closes_at) for p in package.phases] == [
        ("example", "a", *times),
        ("provisional", "a", *times),
        ("system", "9", None, None),
    ]
    assert [[(t.seed, t.visibility) for t in p.problem.tests] for p in package.phases] == [
        [("1", "visible"), ("2", "visible")],
        [("7", "secret")],
        [("500", "secret")],
    ]
    assert package.problem.limits.time_ms == 1500
    assert package_json(package) == package.model_dump_json().encode()
    assert read_package(package.model_dump_json()) == package


@pytest.mark.parametrize("spelled", [int, str])
def test_the_largest_seeds_stay_exact(load, spelled):
    problem = load(config(example=phase(spelled(LAST_SEED - 1), 2))).problem
    assert [test.seed for test in problem.tests] == [str(LAST_SEED - 1), str(LAST_SEED)]


def test_the_operator_sets_the_timeouts_that_a_package_leaves_out(load, monkeypatch):
    def timeouts(**stated):
        problem = load(config(**stated)).problem
        return problem.limits.time_ms, problem.takes.build_limits.time_ms

    assert timeouts() == (90_000, 120_000)
    monkeypatch.setenv("JUDGELINE_DEFAULT_TEST_TIMEOUT_MS", "7000")
    monkeypatch.setenv("JUDGELINE_DEFAULT_COMPILE_TIMEOUT_MS", "8000")
    assert timeouts() == (7000, 8000)
    assert timeouts(testTimeout=1, compileTimeout=2) == (1, 2)


def test_secret_phases_that_share_seeds_get_a_warning(load):
    (warning,) = load(config(provisional=phase(2, 10), system=phase(11, 5))).warnings
    assert "system shares seeds with provisional" in warning


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"example": None}, "at least one of example"),
        ({"example": phase(LAST_SEED, 2)}, "last seed"),
        ({"example": phase(LAST_SEED + 1)}, "example.startSeed"),
        ({"example": phase(-1)}, "example.startSeed"),
        ({"example": phase(8.5e13)}, "in digits"),
        ({"example": phase(True)}, "example.startSeed"),
        ({"example": phase(1, 0)}, "example.numberOfTests"),
        ({"example": phase(1, 10**12)}, "example.numberOfTests"),
        ({"example": phase(opensAt="2030-01-01T10:00")}, "opensAt: has no time zone"),
        ({"example": phase(opensAt="soon")}, "opensAt: is not a time"),
        ({"example": phase(opensAt="2030-01-02T00Z", closesAt="2030-01-01T00Z")}, "be after"),
        (
            {
                "example": phase(opensAt="2030-01-01T00Z"),
                "system": phase(9, opensAt="2030-01-02T00Z"),
            },
            "two different opensAt",
        ),
        ({"testTimeOut": 5}, "unknown key 'testTimeOut'; the keys are .*testTimeout"),
        ({"testTimeout": 0}, "testTimeout"),
        ({"example": phase(1, 10), "system": phase(10, 5)}, "system.startSeed: shares seeds"),
        ({"example": phase(5), "provisional": phase(1, 9)}, "provisional.startSeed: shares seeds"),
        ({"scoreDirection": None}, "scoreDirection is missing; write MAXIMIZE"),
        ({"scoreDirection": "LOWER"}, "'MAXIMIZE' or 'MINIMIZE'"),
        ({"url": "javascript:go()"}, "url: must start with https"),
        ({"tester": "tester.py"}, "tester: must hold keys"),
        ({"tester": {"source": "tester.py"}}, "`source` with `language`"),
        ({"tester": {"source": "tester.py", "language": "x"}}, "tester.language: unknown"),
        ({"tester": {"source": "tester.py", "language": "rust"}}, "holds no Rust"),
        ({"tester": {"jar": "gone.jar"}}, "gone.jar: is missing"),
        ({"tester": {"jar": "../out.jar"}}, "leads outside"),
        ({"tester": {"jar": "tester.py"}}, "not a JAR"),
    ],
)
def test_a_mistake_is_named(load, changes, message):
    with pytest.raises(PackageError, match=message):
        load(config(**changes))


@pytest.mark.parametrize(
    ("entry", "protocol"),
    [("com/topcoder/marathon/MarathonController.class", "TOPCODER"), ("A.class", "TESTER")],
)
def test_a_jar_is_kept_unchanged_and_names_the_solution(load, blobs, entry, protocol):
    jar = jar_of("org.games.Block\r\n GameTester", {entry: b"\r\n"})
    problem = load(config(tester={"jar": "t.jar"}), **{"t.jar": jar}).problem
    assert problem.takes.solution_name == "BlockGame"
    assert problem.evaluation.program.protocol is JuryProtocol[protocol]
    assert blobs.read(problem.evaluation.program.program.files[0].blob) == jar


@pytest.fixture
def admitted(load, blobs, catalog):
    problem = load(config(solutionName="Game")).problem

    def admitted(content, file_name, language=None):
        upload = Submission(content=content, file_name=file_name, language=language)
        return admit(problem, upload, catalog, blobs, Dictionary.load())

    return admitted


@pytest.mark.parametrize(
    ("names", "chosen", "language"),
    [
        (["a.cpp", "old/game.PY", "Game.rs"], "old/game.PY", "python3.12"),
        (["a.py", "z/b.java", "y/c.java", "notes.txt"], "y/c.java", "java8"),
        (["artifacts/Game.cpp", "__MACOSX/Game.cpp", "._Game.cpp", "x.cs"], "x.cs", "csharp-mono"),
        (["a.rs", "b.cs_net7"], "b.cs_net7", "csharp-net10"),
    ],
)
def test_one_source_is_chosen_from_a_zip(admitted, blobs, tmp_path, names, chosen, language):
    upload = zip_package(tmp_path / "u.zip", {name: f"{name}\n" for name in names})
    program = admitted(blobs.add_file(upload), None)
    assert (program.language, program.profile) == (language, "marathon")
    assert [blobs.read(file.blob).decode() for file in program.files] == [f"{chosen}\n"]


def test_the_extension_declares_the_language_unless_one_is_stated(admitted, blobs):
    content = blobs.add_bytes(b"text\n")
    assert admitted(content, "C:\\mine\\a.CPP").language == "cpp23-gcc"
    assert admitted(content, None, "python3").language == "python3"
    assert admitted(content, "download", "python3.12").language == "python3.12"
    assert admitted(content, None, "csharp-net10").language == "csharp-net10"
    for name in ("a.go", None):
        assert admitted(content, name).detail.startswith("No supported source file found.")

"""`judgeline judge --sandbox ...`: each verdict, each kind of jury and real builds, everywhere."""

import json
import secrets

import pytest
from click.testing import CliRunner

from judgeline_cli.main import judgeline
from tests.support.packages import write_package

CHECKER = """
import sys
given, output = (int(open(path).read()) for path in sys.argv[1:3])
print({2 * given: "OK", given: "OK\\nhalf\\n50"}.get(output, "WRONG"))
"""
INTERACTOR = """
import sys
given = int(open(sys.argv[1]).read())
print(given, flush=True)
open(sys.argv[2], "w").write("OK" if int(input()) == 2 * given else "WRONG")
"""
JURIES = {"checker": CHECKER, "interactor": INTERACTOR}
SPECIMENS = {
    "partial": "print(input())",
    "wrong_answer": "print(41)",
    "time_limit_exceeded": "while True: pass",
    "memory_limit_exceeded": "kept = [b'x' * 2**20 + bytes([n % 256]) for n in range(900)]",
    "output_limit_exceeded": "while True: print(' ' * 2**20)",
    "runtime_error": "1 / 0",
    "policy_violation": "import subprocess",
    "compilation_error": "print(",
}
DOUBLERS = {
    "main.cpp": '#include <cstdio>\nint main() { int n; scanf("%d", &n); printf("%d\\n", 2 * n); }',
    "main.py": "print(2 * int(input()))",
    "Main.java": "public class Main { public static void main(String[] a) {"
    " System.out.println(2 * new java.util.Scanner(System.in).nextInt()); } }",
}


@pytest.fixture
def judged(any_sandbox, tmp_path):
    backend = any_sandbox.isolation.partition("/")[0]

    def judge(name, source, *, jury=None, time_ms=10_000, memory_mib=256):
        config = {
            "type": "standard-io@1",
            "limits": {"timeMs": time_ms, "memoryBytes": memory_mib << 20},
            "groups": [{"group": 1, "points": 100}],
        }
        files = {"tests/1a.in": "21\n", "tests/1a.out": "42\n"}
        if jury:
            config[jury] = {"source": f"{jury}/jury.py", "language": "python3"}
            files[f"{jury}/jury.py"] = JURIES[jury]
        package = write_package(tmp_path / "problem", files | {"config.yml": json.dumps(config)})
        (tmp_path / name).write_text(source)
        command = ["judge", str(package), str(tmp_path / name)]
        command += ["--sandbox", backend, "--slots", "1", "--json", "--reveal"]
        done = CliRunner().invoke(judgeline, command, catch_exceptions=False)
        assert done.exit_code in (0, 1), done.output
        return json.loads(done.stdout)

    return judge


def never_built(name, source):
    """The back ends share one build cache, which would spare all but the first the work."""
    return f"{source}\n{'#' if name.endswith('.py') else '//'} {secrets.token_hex(8)}\n"


@pytest.mark.parametrize("verdict", SPECIMENS)
def test_a_specimen_gets_its_verdict(judged, verdict):
    source, changes = SPECIMENS[verdict], {}
    if verdict == "compilation_error":
        source = never_built("main.py", source)
    if verdict == "partial":
        changes["jury"] = "checker"
    if verdict == "time_limit_exceeded":
        changes["time_ms"] = 300
    assert judged("main.py", source, memory_mib=64, **changes)["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "jury"), [("main.cpp", "checker"), ("main.py", "interactor"), ("Main.java", None)]
)
def test_a_program_is_built_and_accepted(judged, any_sandbox, name, jury):
    result = judged(name, never_built(name, DOUBLERS[name]), jury=jury)
    assert result["verdict"] == "accepted", result
    assert any_sandbox.isolation in json.dumps(result)

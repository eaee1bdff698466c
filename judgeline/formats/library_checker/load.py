"""Loading a Library Checker problem whose tests have been generated."""

from judgeline.errors import PackageError
from judgeline.formats.library_checker.info import INFO_FILE, Info, ListedSolution, read_info
from judgeline.formats.library_checker.programs import MODEL_SOLUTION, LibraryCheckerPrograms
from judgeline.formats.limits import output_limit_bytes
from judgeline.formats.plan import RUN_GENERATE
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.validators import input_validator
from judgeline.model.base import GIB
from judgeline.model.evaluation import Checker, JuryProgram, JuryProtocol
from judgeline.model.files import Blob
from judgeline.model.groups import Group
from judgeline.model.limits import Limits
from judgeline.model.package import Package, Phase
from judgeline.model.problem import JuryScore, Problem, Test, Visibility
from judgeline.model.solutions import ACCEPTED, Expectation, JurySolution
from judgeline.model.verdict import Verdict
from judgeline.toolchains.catalog import Catalog

_MEMORY_BYTES = GIB
"""The site has one memory limit for all its problems, so none states it."""
# The format's own tool limits neither memory nor output, so those failures go by other names.
_VERDICTS = {
    "WA": (Verdict.WRONG_ANSWER, Verdict.OUTPUT_LIMIT),
    "RE": (Verdict.RUNTIME_ERROR, Verdict.MEMORY_LIMIT),
    "TLE": (Verdict.TIME_LIMIT,),
}


def load_library_checker(root: PackageRoot, catalog: Catalog) -> Package:
    info = read_info(root)
    tests = [_test(root, name) for name in info.test_names()]
    listed = {f"{name}.in" for name in info.test_names()}
    unlisted = [f"in/{name}" for name in root.names_in("in") if name not in listed]
    root.warn_of_unused(unlisted, f"is not among the tests of {INFO_FILE}")
    programs = LibraryCheckerPrograms(root, info, catalog)
    programs.check_common()
    checker = JuryProgram(program=programs.needed(info.checker), protocol=JuryProtocol.TESTLIB)
    problem = Problem(
        tests=tuple(tests),
        scoring=Group.pass_fail("tests", len(tests)),
        evaluation=Checker(programs=(checker,)),
        limits=Limits(
            time_ms=round(info.timelimit * 1000),
            memory_bytes=_MEMORY_BYTES,
            output_bytes=output_limit_bytes(tests),
        ),
    )
    calls = ((ordinal, ()) for ordinal in range(1, len(tests) + 1))
    return Package(
        type="standard-io@1",
        name=shown(info.title) or root.name,
        phases=(Phase(problem=problem),),
        solutions=tuple(_solution(root, each, programs) for each in _listed(info)),
        input_validators=(input_validator(info.verifier, programs.needed, calls),),
    )


def _test(root: PackageRoot, name: str) -> Test:
    def data(path: str) -> Blob:
        if not root.is_file(path):
            raise PackageError(shown(path), f"is missing, as it is generated. {RUN_GENERATE}")
        return root.blob(path)

    is_sample = name.rpartition("_")[0] == "example"
    return Test(
        name=shown(name),
        visibility=Visibility.VISIBLE if is_sample else Visibility.SECRET,
        input=data(f"in/{name}.in"),
        answer=data(f"out/{name}.out"),
        jury_score=JuryScore.FORBIDDEN,
    )


def _listed(info: Info) -> list[ListedSolution]:
    model = MODEL_SOLUTION.removeprefix("sol/")
    return [ListedSolution(name=model), *(each for each in info.solutions if each.name != model)]


def _solution(
    root: PackageRoot, listed: ListedSolution, programs: LibraryCheckerPrograms
) -> JurySolution:
    path = f"sol/{listed.name}"
    allowed = {"WA": listed.allow_wa, "RE": listed.allow_re, "TLE": listed.allow_tle}
    words = [word for word in allowed if allowed[word] or word == listed.expect]
    required = _VERDICTS.get(listed.expect, ())
    permitted = (Verdict.ACCEPTED, *(verdict for word in words for verdict in _VERDICTS[word]))
    solution = JurySolution(
        path=shown(path),
        program=None,
        expected=listed.expect if required else " or ".join(("AC", *words)),
        expectations=(Expectation(required=required, permitted=permitted) if words else ACCEPTED,),
    )
    if not root.leads_inside(path):
        root.warn(path, "is listed as a solution, but is missing")
        return solution.replace(skip_reason="its file is missing")
    return solution.replace(program=programs.program(path, with_grader=listed.function))

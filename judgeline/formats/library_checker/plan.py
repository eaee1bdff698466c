"""How a Library Checker problem's tests are generated."""

from judgeline.errors import PackageError
from judgeline.formats.json_file import read_json
from judgeline.formats.library_checker.info import INFO_FILE, read_info
from judgeline.formats.library_checker.programs import MODEL_SOLUTION, LibraryCheckerPrograms
from judgeline.formats.plan import Generate, Plan, Solve, Tool
from judgeline.formats.root import PackageRoot, shown
from judgeline.toolchains.catalog import Catalog

_HASHES_FILE = "hash.json"


def plan_library_checker(root: PackageRoot, catalog: Catalog) -> Plan:
    info = read_info(root)
    programs = LibraryCheckerPrograms(root, info, catalog)
    programs.check_common()
    plan = Plan(outdated={"in", "out"}, files=dict(programs.added), hashes_file=_HASHES_FILE)
    solution = Tool(MODEL_SOLUTION, programs.needed(MODEL_SOLUTION))
    for series in (series for series in info.tests if series.number):
        path = f"gen/{series.name}"
        generator = None if path.endswith(".in") else Tool(shown(path), programs.needed(path))
        for number, name in enumerate(series.test_names()):
            input = f"in/{name}.in"
            if generator:
                plan.runs.append(Generate(generator, (str(number),), (input,)))
            else:
                plan.files[input] = root.blob(f"{path.rpartition('/')[0]}/{name}.in")
            plan.answers.append(Solve(name, input, f"out/{name}.out", solution))
    if root.is_file(_HASHES_FILE):
        stated = read_json(root, _HASHES_FILE)
        if not isinstance(stated, dict):
            raise PackageError(_HASHES_FILE, "must give the hash of each file by its name")
        for path in (path for step in plan.answers for path in (step.input, step.answer)):
            if digest := stated.get(path.rpartition("/")[2]):
                plan.hashes[path] = str(digest)
        listed = {f"{name}.in" for name in info.test_names()}
        unlisted = [
            f"in/{name[:100]}" for name in stated if name.endswith(".in") and name not in listed
        ]
        root.warn_of_unused(unlisted, f"is in {_HASHES_FILE} but not in {INFO_FILE}")
    return plan

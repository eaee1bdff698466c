"""Loading a Kattis package, and choosing which of the format's ways of scoring it means."""

from collections.abc import Sequence
from functools import cache, partial

from judgeline.errors import PackageError
from judgeline.formats.kattis.data import DataReader, FlatTest, TestFolder
from judgeline.formats.kattis.domjudge import refuse_servers_programs
from judgeline.formats.kattis.group_settings import LEGACY_SCORING_KEYS, NEW_SCORING_KEYS, Worth
from judgeline.formats.kattis.jury import KattisJury
from judgeline.formats.kattis.layout import check_top, refuse_stray_checker
from judgeline.formats.kattis.legacy_groups import LegacyGroups, PointSource
from judgeline.formats.kattis.metadata import METADATA_FILE, ProblemYaml, read_metadata
from judgeline.formats.kattis.new_groups import NewGroups
from judgeline.formats.kattis.programs import Constants, KattisPrograms
from judgeline.formats.kattis.rules import SolutionRules
from judgeline.formats.kattis.solutions import SolutionReader, SolutionSource, find_sources
from judgeline.formats.kattis.validators import read_validators
from judgeline.formats.limits import output_limit_bytes
from judgeline.formats.root import PackageRoot, shown
from judgeline.model.base import KIB, MIB
from judgeline.model.evaluation import Checker, Compare, Interactor
from judgeline.model.groups import Group
from judgeline.model.limits import Limits
from judgeline.model.package import Package, Phase
from judgeline.model.problem import Problem, Test
from judgeline.model.solutions import TimeLimitRule
from judgeline.model.submission_spec import AnswersSpec, ProgramSpec
from judgeline.model.verdict import EARLY_REFUSAL_FIRST, LIMITS_FIRST
from judgeline.toolchains.catalog import Catalog

_USUAL_OUTPUT_BYTES = 8 * MIB
_UNTIL_DERIVED_MS = 10_000

_POINTS_KEYS = NEW_SCORING_KEYS | {"accept_score", "reject_score", "range"}


def load_kattis(
    root: PackageRoot,
    catalog: Catalog,
    flat_tests: Sequence[FlatTest] = (),
    flat_sources: Sequence[SolutionSource] = (),
) -> Package:
    check_top(root)
    metadata = read_metadata(root)
    programs = KattisPrograms(root, catalog, Constants(metadata.constants))
    jury = KattisJury(programs, metadata)
    evaluation = jury.evaluation()
    refuse_servers_programs(root, evaluation)
    if evaluation is None and not metadata.says("default"):
        refuse_stray_checker(root)
    reader = DataReader(root, metadata, programs.constants, compares=evaluation is None)
    data = reader.read_flat(flat_tests) if flat_tests else reader.read()
    sources = [*find_sources(programs), *flat_sources]
    scoring, worths = read_scoring(data, jury, evaluation, sources)
    spec = ProgramSpec(
        languages=programs.allowed_languages(metadata.languages),
        max_source_bytes=metadata.limits.code * KIB,
        dictionary=metadata.policy,
        included=programs.included(),
        build_limits=jury.build_limits,
        file_writing=metadata.file_writing,
        stderr_is_output=not metadata.is_legacy,
    )
    problem = Problem(
        tests=tuple(test.replace(**worths[n]._asdict()) for n, test in enumerate(reader.tests, 1)),
        scoring=scoring,
        evaluation=evaluation or Compare(rule=reader.comparison),
        limits=_limits(metadata, reader.tests),
        takes=AnswersSpec() if metadata.takes_answers else spec,
        precedence=EARLY_REFUSAL_FIRST if isinstance(evaluation, Interactor) else LIMITS_FIRST,
        feedback=metadata.shown_feedback,
    )
    rules = SolutionRules(root, metadata)
    solutions = tuple(SolutionReader(programs, rules, problem, spec).read(sources))
    if metadata.takes_answers:
        solutions = tuple(
            s.replace(program=None, faster_program=None, skip_reason="the problem takes answers")
            for s in solutions
        )
    limits = metadata.limits
    lacks_limit = not (limits.time_limit or metadata.takes_answers)
    return Package(
        type="output-only@1" if metadata.takes_answers else "standard-io@1",
        name=shown(metadata.title) or root.name,
        phases=(Phase(problem=problem),),
        solutions=solutions,
        input_validators=tuple(read_validators(programs, metadata, reader.validator_arguments)),
        time_limit_rule=_time_limit_rule(metadata) if lacks_limit else None,
        time_safety_margin=limits.time_multipliers.time_limit_to_tle
        or limits.time_safety_margin
        or (2 if metadata.is_legacy else 1.5),
    )


def _limits(metadata: ProblemYaml, tests: list[Test]) -> Limits:
    stated = metadata.limits
    roomy_bytes = output_limit_bytes(tests, _USUAL_OUTPUT_BYTES)
    return Limits(
        time_ms=round(stated.time_limit * 1000) if stated.time_limit else _UNTIL_DERIVED_MS,
        memory_bytes=stated.memory * MIB,
        output_bytes=round(stated.output * MIB) if stated.output else roomy_bytes,
    )


def _time_limit_rule(metadata: ProblemYaml) -> TimeLimitRule:
    limits = metadata.limits
    stated = limits.time_multipliers.ac_to_time_limit or limits.time_multiplier
    return TimeLimitRule(
        multiplier=stated or (5 if metadata.is_legacy else 2),
        resolution_ms=round(limits.time_resolution * 1000),
    )


def read_scoring(
    data: TestFolder,
    jury: KattisJury,
    evaluation: Checker | Interactor | None,
    sources: list[SolutionSource],
) -> tuple[Group, dict[int, Worth]]:
    """Build the scoring tree.

    The keys that the groups use choose the rules, and the format's version decides only if they use
    none.
    """
    metadata, has_validator = jury.metadata, evaluation is not None
    legacy = partial(
        LegacyGroups,
        has_validator=has_validator,
        minimises=metadata.minimises,
        grader=cache(jury.grader),
    )
    keys = {key for folder in data.walk() for key in folder.settings.model_fields_set}
    if not metadata.is_scored:
        why = f"needs `type: scoring` in {METADATA_FILE}; say so there, or remove the key"
        _refuse_keys(data, metadata, _POINTS_KEYS, why)
        groups = legacy(PointSource.PASS_FAIL)
        return groups.build(data), groups.worths
    if keys & NEW_SCORING_KEYS or not (metadata.is_legacy or keys & LEGACY_SCORING_KEYS):
        why = "belongs to legacy scoring, which does not mix with max_score; use one of the two"
        _refuse_keys(data, metadata, LEGACY_SCORING_KEYS, why)
        if metadata.minimises:
            raise PackageError(METADATA_FILE, f"grading.objective: {why}")
        new_groups = NewGroups(has_validator)
        return new_groups.build(data), new_groups.worths

    groups = legacy(PointSource.VALIDATOR if metadata.says("score") else PointSource.EACH_TEST)
    # DOMjudge reads the same keys another way. The jury's full score shows which was meant.
    full_scores = {s.tags.score for s in sources if s.folder == "accepted"} - {None}
    if full_scores and groups.build(data).max_score not in full_scores:
        by_group = legacy(PointSource.EACH_GROUP)
        if by_group.build(data).max_score in full_scores:
            cause = "is scored in DOMjudge's way, as @EXPECTED_SCORE@ calls for"
            jury.programs.root.warn("data", cause)
            groups = by_group
    has_no_points = not any(folder.settings.accept_score for folder in data.walk())
    is_unsaid = groups.points is PointSource.EACH_TEST and has_no_points
    if is_unsaid and evaluation and jury.writes_scores(evaluation):
        raise PackageError(
            METADATA_FILE,
            "validation: lacks `score`, but the validator writes score.txt. Say "
            "`validation: custom score`, or give the tests their worth with accept_score",
        )
    scoring = groups.build(data)
    groups.check_ranges(data, scoring)
    return scoring, groups.worths


def _refuse_keys(data: TestFolder, metadata: ProblemYaml, keys: frozenset[str], why: str) -> None:
    if stated := keys & metadata.for_every_group.keys():
        raise PackageError(METADATA_FILE, f"grading.{min(stated)}: {why}")
    for folder in data.walk():
        # Every other way of scoring goes on after a failure too, so that key is harmless.
        goes_on = folder.settings.on_reject == "continue"
        if stated := (keys & folder.stated_keys) - ({"on_reject"} if goes_on else set()):
            raise folder.refusal(f"{min(stated)}: {why}")

"""Translating a run as it was sent into the request that the judge takes."""

from collections.abc import Callable
from itertools import pairwise

from contracts.runs import MAX_CONTENT_BYTES, MAX_SOURCE_BYTES, RunRequested
from judgeline.errors import InfrastructureError, InputError
from judgeline.files.saved_text import clean
from judgeline.model.base import MIB
from judgeline.model.files import Blob, File, names_clash
from judgeline.model.limits import Limits
from judgeline.model.program import Program
from judgeline.runs.compiler_options import refused_option
from judgeline.runs.request import RunRequest, RunTest
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.record import SCRIPTS_PROFILE, Toolchain

DEFAULT_LIMITS = Limits(time_ms=5000, memory_bytes=256 * MIB, output_bytes=4 * MIB)

AddBlob = Callable[[bytes], Blob]


class BadRun(InputError):
    """A request that is well formed asks for what cannot be run."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field}: {reason}")
        self.field, self.reason = field, reason


def run_request(order: RunRequested, catalog: Catalog, add_blob: AddBlob) -> RunRequest:
    """Check what the model alone cannot, and hand each piece of content to `add_blob`."""
    toolchain, total_bytes = _toolchain(order, catalog), 0

    def add(data: bytes) -> Blob:
        nonlocal total_bytes
        if (total_bytes := total_bytes + len(data)) > MAX_CONTENT_BYTES:
            reason = f"With the source and files, they are over {MAX_CONTENT_BYTES} bytes."
            raise BadRun("tests", reason)
        return add_blob(data)

    if sum(map(len, order.files.values())) > MAX_CONTENT_BYTES - MAX_SOURCE_BYTES:
        raise BadRun("files", f"They are over {MAX_CONTENT_BYTES - MAX_SOURCE_BYTES} bytes.")
    files = tuple(
        File(name=name, blob=add(data), executable=data.startswith((b"#!", b"\x7fELF")))
        for name, data in sorted(order.files.items())
    )
    _refuse_clashes(files, () if order.scripts else (toolchain.source_name,))
    return RunRequest(
        program=_program(order, toolchain, files, add),
        tests=tuple(_test(order, index, add) for index in range(len(order.tests))),
        limits=DEFAULT_LIMITS.replace(**order.limits.model_dump(exclude_none=True)),
        comparison=order.compare.rule(),
        arguments=order.arguments,
        # The script run gets the folder as the script compile has left it.
        files=() if order.scripts else files,
        stderr_to_stdout=order.stderr_to_stdout,
    )


def _toolchain(order: RunRequested, catalog: Catalog) -> Toolchain:
    try:
        toolchain = catalog.get(order.language)
    except InfrastructureError as error:
        raise BadRun("language", str(error)) from None
    if toolchain.jury_only and not order.scripts:
        raise BadRun("language", f"{toolchain.id!r} serves only scripts.")
    if order.scripts and order.compiler_options:
        raise BadRun("compiler_options", "With scripts, write them into the script compile.")
    if (option := refused_option(order.compiler_options, toolchain)) is not None:
        raise BadRun("compiler_options", f"{option!r} is not allowed for {toolchain.label}.")
    return toolchain


def _program(
    order: RunRequested, toolchain: Toolchain, files: tuple[File, ...], add: AddBlob
) -> Program:
    if order.scripts:
        return Program(
            language=toolchain.id, files=files, profile=SCRIPTS_PROFILE, has_exact_data=True
        )
    field = "source_base64" if order.source is None else "source"
    sent = order.source_base64 or b"" if order.source is None else order.source.encode()
    if len(sent) > MAX_SOURCE_BYTES:
        raise BadRun(field, f"It is over the limit of {MAX_SOURCE_BYTES} bytes.")
    try:
        source = File(name=toolchain.source_name, blob=add(clean(sent, is_text=True)))
    except UnicodeError:
        raise BadRun(field, "It is damaged UTF-16. Save it as UTF-8.") from None
    starts_at_a_file = toolchain.entry is not None and toolchain.entry.kind == "file"
    return Program(
        language=toolchain.id,
        files=(source, *files),
        entry_point=source.name if starts_at_a_file else None,
        main_source=None if order.compile_files else source.name,
        has_exact_data=bool(files),
        compiler_options=order.compiler_options,
    )


def _test(order: RunRequested, index: int, add: AddBlob) -> RunTest:
    stdin, expected = order.tests[index].contents()
    if expected and order.compare.by == "text" and not _is_utf8(expected):
        reason = "It is not UTF-8, so it cannot be compared by 'text'."
        raise BadRun(f"tests.{index}.expected_base64", reason)
    return RunTest(
        stdin=add(stdin) if stdin else None,
        expected=None if expected is None else add(expected),
    )


def _refuse_clashes(files: tuple[File, ...], taken: tuple[str, ...]) -> None:
    names = sorted((*taken, *(file.name for file in files)), key=lambda name: name.split("/"))
    for name, following in pairwise(names):
        if names_clash(name, following):
            is_source = name in taken
            what = "the source's name" if is_source else "both a file and a folder"
            raise BadRun("files", f"{name!r} is {what}.")


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data

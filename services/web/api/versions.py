"""A problem's versions: uploading, listing, downloading and activating them."""

import tempfile
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import IO, Annotated

import anyio
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from contracts.incoming import Identifier, Moment
from judgeline.files.archives import is_zip
from judgeline.files.blobs import BlobFolder
from judgeline.formats.options import FileName, LoadOptions, Scoring, Tolerance
from judgeline.model.base import KIB, MIB, Frozen
from judgeline.model.files import Blob
from judgeline.model.limits import MemoryBytes, TimeMs
from services.problems.repository import timing_id
from services.store.problems import Version, VersionState
from services.store.store import Store
from services.store.tokens import Role, Token
from services.submissions.refusal import Conflict
from services.submissions.status import waiting_for
from services.web.api.access import AUTHORS_ONLY, Caller
from services.web.api.bodies import attachment_headers, declared_bytes, stream_body
from services.web.api.errors import NotFound
from services.web.api.openapi import BYTES, replies_with
from services.web.api.problems import (
    known_problem,
    known_version,
    not_ready,
    require_times_in_order,
)
from services.web.dependencies import Dependencies, Deps

router = APIRouter(prefix="/v1/problems/{problem_id}", tags=["problems"], dependencies=AUTHORS_ONLY)
_MAX_NAME_BYTES = 200
_MARKS_AND_SPACES = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"
_JSON_PROBLEM = {
    "schema": {
        "type": "object",
        "additionalProperties": True,
        "examples": [{"tests": [{"input": "1 2", "expected": "3"}]}],
    }
}
_PACKAGE_AS_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": _JSON_PROBLEM, "application/octet-stream": BYTES},
    }
}


class VersionProgress(Frozen):
    done: int
    total: int


class VersionView(Frozen):
    problem_id: str
    version: int
    type: str
    name: str
    state: VersionState
    detail: str
    takes_answers: bool
    """Whether a submission is a zip of answers, with no language. `type` does not always tell."""
    test_count: int
    time_limit_ms: int | None
    warnings: tuple[str, ...]
    created_at: datetime
    current: bool
    draft: bool
    """It was uploaded with `activate=false`, and has not been activated since."""
    file_name: str | None
    """The name of the uploaded file. It is null if the version is from before those were kept."""
    progress: VersionProgress | None
    """This counts the runs that check the jury's programs and time its solutions."""
    waiting_for: str | None = None
    """This is set when something other than a backlog holds those runs up."""


class VersionList(Frozen):
    versions: list[VersionView]


async def _load_options(
    time_limit_ms: Annotated[
        TimeMs | None, Query(description="Replaces the package's. Bare tests need it.")
    ] = None,
    memory_bytes: Annotated[
        MemoryBytes | None, Query(description="Replaces the package's limit.")
    ] = None,
    tolerance: Annotated[
        Tolerance | None, Query(description="For bare tests: the error that a number may have.")
    ] = None,
    sample: Annotated[
        list[str] | None, Query(description="For bare tests: a sample's name, or a glob pattern.")
    ] = None,
    scoring: Annotated[
        Scoring | None, Query(description="For bare tests: used instead of their names' groups.")
    ] = None,
    input_file: Annotated[
        FileName | None, Query(description="For bare tests: read instead of standard input.")
    ] = None,
    output_file: Annotated[
        FileName | None, Query(description="For bare tests: written instead of standard output.")
    ] = None,
) -> LoadOptions:
    return LoadOptions(
        time_limit_ms=time_limit_ms,
        memory_bytes=memory_bytes,
        tolerance=tolerance,
        sample=sample or (),
        scoring=scoring,
        input_file=input_file,
        output_file=output_file,
    )


@router.put(
    "",
    status_code=HTTPStatus.CREATED,
    responses={HTTPStatus.OK: {"model": VersionView, "description": "It is not a new version."}},
    openapi_extra=_PACKAGE_AS_BODY,
)
async def add_version(
    problem_id: Identifier,
    request: Request,
    response: Response,
    deps: Deps,
    caller: Caller,
    options: Annotated[LoadOptions, Depends(_load_options)],
    file_name: Annotated[
        str | None,
        Query(pattern=r"^[^/\x00]+\.\w{1,8}$", description="Names a problem that has no title."),
    ] = None,
    activate: Annotated[bool, Query(description="False makes a draft.")] = True,
    opens_at: Annotated[Moment | None, Query(description="Sets the problem's.")] = None,
    closes_at: Annotated[Moment | None, Query(description="Sets the problem's.")] = None,
) -> VersionView:
    """The body is a JSON problem, or a zip of a package or of bare tests.

    An upload that is identical to an earlier one gets that version, with status 200.
    """
    times = {k: v for k, v in {"opens_at": opens_at, "closes_at": closes_at}.items() if v}
    require_times_in_order(await deps.store.problems.get(problem_id), times)
    # A platform without room learns of it before it has sent gigabytes.
    await deps.quotas.require_room_for_problem(problem_id, declared_bytes(request))
    limit_bytes = deps.settings.max_package_bytes
    with tempfile.TemporaryDirectory(dir=deps.work_folder()) as folder:
        path = Path(folder, "body")
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in stream_body(request, limit_bytes, "JUDGELINE_MAX_PACKAGE_BYTES"):
                await file.write(chunk)
        name = file_name or f"{problem_id}.{'json' if _is_json(request, path) else 'zip'}"
        short_name = name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
        named = await anyio.Path(path).rename(path.with_name(short_name))
        async with deps.quotas.room_for_problem(problem_id, (await named.stat()).st_size):
            version, is_new = await deps.repository.add(
                problem_id, Path(named), options, times, activate=activate
            )
    if not is_new:
        response.status_code = HTTPStatus.OK
    return await _view(deps.store, version, caller)


@router.get("/versions")
async def list_versions(problem_id: str, deps: Deps, caller: Caller) -> VersionList:
    store = deps.store
    versions = await store.versions.of((await known_problem(store, problem_id)).id)
    return VersionList(versions=[await _view(store, version, caller) for version in versions])


@router.get("/versions/{number}")
async def get_version(problem_id: str, number: int, deps: Deps, caller: Caller) -> VersionView:
    return await _view(deps.store, await known_version(deps.store, problem_id, number), caller)


@router.get("/versions/{number}/package", **replies_with("application/octet-stream"))
async def get_package(problem_id: str, number: int, deps: Deps) -> Response:
    """Returns the zip or the JSON exactly as it was uploaded."""
    if (upload := (await known_version(deps.store, problem_id, number)).upload) is None:
        raise NotFound(
            f"Version {number} was stored before uploads were kept, so it cannot be downloaded. "
            "It is still judged. Upload its package again to get a version that can be."
        )
    file = await deps.repository.in_thread(partial(_fetched, deps, upload.blob))
    headers = attachment_headers(upload.name) | {"Content-Length": str(upload.blob.size_bytes)}
    return StreamingResponse(_chunks(file), media_type="application/octet-stream", headers=headers)


@router.post("/versions/{number}/activate")
async def activate_version(problem_id: str, number: int, deps: Deps, caller: Caller) -> VersionView:
    """Makes a ready version, such as a draft, the one that judges new submissions."""
    store = deps.store
    version = await known_version(store, problem_id, number)
    if version.state is not VersionState.READY:
        raise Conflict(None, not_ready(version))
    awaited = await store.versions.awaited(await known_problem(store, problem_id))
    version = await deps.repository.activate(version, overruling=awaited.version if awaited else 0)
    return await _view(store, version, caller)


def _is_json(request: Request, body: Path) -> bool:
    """Many clients send a file under a default media type, so its first character counts too."""
    if is_zip(body):
        return False
    with body.open("rb") as file:
        start = file.read(KIB).lstrip(_MARKS_AND_SPACES)
    return start.startswith((b"{", b"[")) or "json" in request.headers.get("Content-Type", "")


def _fetched(deps: Dependencies, blob: Blob) -> IO[bytes]:
    """A package may be gigabytes, so it is checked on disk before the reply begins.

    The file has no name any more, so nothing stays behind however the request ends.
    """
    with tempfile.TemporaryDirectory(dir=deps.work_folder()) as name:
        folder = BlobFolder(Path(name))
        deps.store.blobs.download([blob], folder)
        return folder.path(blob).open("rb")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(MIB):
            yield chunk


async def _view(store: Store, version: Version, caller: Token) -> VersionView:
    problem = await known_problem(store, version.problem_id)
    progress = obstacle = None
    if version.state is VersionState.DERIVING:
        runs = await store.judgings.of_submission(timing_id(version))
        progress = VersionProgress(
            done=sum(run.ending is not None for run in runs), total=len(runs)
        )
        if unfinished := next((run for run in runs if run.ending is None), None):
            obstacle = await waiting_for(store, unfinished, operator=caller.role is Role.OPERATOR)
    return VersionView(
        **version.model_dump(include=set(VersionView.model_fields)),
        current=problem.current_version == version.version,
        file_name=version.upload.name if version.upload else None,
        progress=progress,
        waiting_for=obstacle,
    )

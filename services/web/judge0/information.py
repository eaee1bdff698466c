"""The routes that describe the server. What they count is the caller's platform's alone."""

import platform
import shlex
from collections import Counter
from datetime import timedelta
from http import HTTPStatus
from importlib.metadata import metadata, version
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from judgeline.files.text import size_in_words
from services.store.documents import now
from services.web.api.languages import offered
from services.web.api.runs import PLATFORMS_ONLY
from services.web.dependencies import Dependencies, Deps
from services.web.judge0.fields import LIMITS, MAX_BATCH, PER_PROCESS_FLAGS
from services.web.judge0.languages import BY_ID, MULTI_FILE
from services.web.judge0.orders import MAX_EXTRACT_KIB
from services.web.judge0.replies import ADAPTER, STATUS_BY_VERDICT, Status, timestamp

router = APIRouter()

VERSION = "1.13.1"
"""Clients choose their language ids by this."""
_RECENT_DAYS = 30
_CONFIG = {
    **{name: limit.default for name, limit in LIMITS.items()},
    **{f"max_{name}": limit.most for name, limit in LIMITS.items()},
    **dict.fromkeys(PER_PROCESS_FLAGS, False),
    **{f"allow_{name}": True for name in PER_PROCESS_FLAGS},
    **dict.fromkeys(("enable_network", "allow_enable_network", "redirect_stderr_to_stdout"), False),
    **dict.fromkeys(("maintenance_mode", "use_docs_as_homepage"), False),
    **dict.fromkeys(("enable_wait_result", "enable_batched_submissions"), True),
    **dict.fromkeys(("enable_compiler_options", "enable_command_line_arguments"), True),
    **dict.fromkeys(("enable_additional_files", "enable_submission_delete"), True),
    "allowed_languages_for_compile_options": [],
    "callbacks_max_tries": 3,
    "callbacks_timeout": 5.0,
    # A backlog is never refused, but clients need a number here.
    "max_queue_size": 2**31 - 1,
    "max_extract_size": MAX_EXTRACT_KIB,
    "max_submission_batch_size": MAX_BATCH,
    "submission_cache_duration": 0.0,
}


async def served_ids(deps: Dependencies) -> list[int]:
    known = (*deps.problems.catalog.ids, BY_ID[MULTI_FILE].toolchain)
    toolchains = offered(known, await deps.store.workers.recently_alive())
    return [id for id, language in BY_ID.items() if language.toolchain in toolchains]


def language_as_json(id: int, deps: Dependencies) -> dict[str, Any]:
    return {"id": id, "name": BY_ID[id].name(deps.problems.catalog)}


@router.get("/languages")
async def languages(deps: Deps) -> list[dict[str, Any]]:
    listed = (language_as_json(id, deps) for id in await served_ids(deps))
    return sorted(listed, key=lambda language: (language["name"].lower(), language["id"]))


@router.get("/languages/all")
async def all_languages(deps: Deps) -> list[dict[str, Any]]:
    return [language | {"is_archived": False} for language in await languages(deps)]


@router.get("/languages/{language_id}")
async def language(language_id: str, deps: Deps) -> dict[str, Any]:
    if language_id not in map(str, await served_ids(deps)):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    found = BY_ID[int(language_id)]
    toolchain = deps.problems.catalog.get(found.toolchain)
    build = toolchain.build if found.is_compiled else None
    run = found.starter or shlex.join(toolchain.run.command)
    return language_as_json(int(language_id), deps) | {
        "is_archived": False,
        "source_file": found.source_file or None,
        "compile_cmd": build and shlex.join(build.command),
        "run_cmd": run if found.source_file else None,
    }


@router.get("/statuses")
async def statuses() -> list[dict[str, Any]]:
    return [status.as_json() for status in Status]


@router.get("/about")
async def about(request: Request) -> dict[str, str]:
    links = dict.fromkeys(("homepage", "source_code"), str(request.base_url))
    return {"version": VERSION, **links, "maintainer": f"Judgeline {version('judgeline')}"}


@router.get("/config_info")
async def config_info(deps: Deps) -> dict[str, Any]:
    return _CONFIG | {"enable_callbacks": bool(deps.tenant.settings.callback_hosts)}


@router.get("/workers")
async def workers(deps: Deps) -> list[dict[str, Any]]:
    slots, unfinished = await _slots(deps), await deps.store.runs.count_unfinished()
    working = min(slots, unfinished)
    counts = {"size": unfinished - working, "available": slots, "idle": slots - working}
    return [{"queue": VERSION, **counts, "working": working, "paused": 0, "failed": 0}]


@router.get("/statistics", dependencies=PLATFORMS_ONLY)
async def statistics(deps: Deps) -> dict[str, Any]:
    days, ids, statuses = Counter[str](), Counter[int](), Counter[Status]()
    moment, tallies = now(), await deps.store.runs.tallies(ADAPTER)
    for tally in tallies:
        days[tally.day] += tally.count
        ids[int(tally.language)] += tally.count
        statuses[STATUS_BY_VERDICT[tally.verdict] if tally.ended else Status.IN_QUEUE] += (
            tally.count
        )
    today, *earlier = (f"{moment - timedelta(days=n):%Y-%m-%d}" for n in range(_RECENT_DAYS + 1))
    size_bytes = sum(tally.size_bytes for tally in tallies)
    return {
        **dict.fromkeys(("created_at", "cached_until"), timestamp(moment)),
        "submissions": {
            "total": days.total(),
            "today": days[today],
            "last_30_days": {day: days[day] for day in earlier},
        },
        "languages": [
            {"language": language_as_json(id, deps), "count": count}
            for id, count in ids.most_common()
        ],
        "statuses": [
            {"status": {"id": status.value, "name": status.description}, "count": count}
            for status, count in statuses.most_common()
        ],
        "database": {"size_pretty": size_in_words(size_bytes), "size_in_bytes": size_bytes},
    }


@router.get("/system_info")
async def system_info(deps: Deps) -> dict[str, str]:
    return {"Architecture": platform.machine(), "CPU(s)": str(await _slots(deps))}


@router.get("/version", response_class=PlainTextResponse)
async def api_version() -> str:
    return VERSION


@router.get("/isolate", response_class=PlainTextResponse)
async def isolate() -> str:
    return f"Judgeline {version('judgeline')} has its own sandbox, and does not use isolate.\n"


@router.get("/license", response_class=PlainTextResponse)
async def licence() -> str:
    return f"{metadata('judgeline')['License-Expression']}\n"


@router.get("/")
@router.post("/authenticate")
@router.post("/authorize", dependencies=PLATFORMS_ONLY)
async def admitted() -> Response:
    return Response()


async def _slots(deps: Dependencies) -> int:
    return (await deps.store.workers.execute_slots()).total()

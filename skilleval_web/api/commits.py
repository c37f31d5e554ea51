"""The commits that tasks start from are uploaded once, before the suite that names them."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Schema, Status
from ninja.responses import codes_4xx

from evals.commits.git import GitError
from evals.engine.storage.packs import store_chunk, store_pack, uploaded_commits
from skilleval_web.api.base import ApiError, api
from skilleval_web.api.schemas import Errors

Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}


class Commits(Schema):
    commits: list[Commit]


class Chunk(Schema):
    digest: Digest


class NewPack(Commits):
    chunks: list[Digest] = Field(max_length=10_000, description="A git pack's pieces, in order.")
    beyond: list[Commit] = Field([], description="Uploaded commits whose objects it leaves out.")


@api.get("/commits", response=Commits)
def list_commits(request: HttpRequest) -> object:
    return {"commits": sorted(uploaded_commits())}


@api.post(
    "/commits/chunks",
    response={201: Chunk, codes_4xx: Errors},
    openapi_extra={"requestBody": _BYTES},
)
def add_chunk(request: HttpRequest) -> object:
    return Status(201, {"digest": store_chunk(request.body)})


@api.post("/commits", response={201: Commits, codes_4xx: Errors})
def add_commits(request: HttpRequest, pack: NewPack) -> object:
    try:
        store_pack(pack.chunks, pack.commits, pack.beyond)
    except GitError as error:
        raise ApiError(422, "chunks", f"The pack cannot be used: {error}.") from error
    return Status(201, {"commits": pack.commits})

"""Each tool starts a scan if the last is out of date. Ask again until its job is over."""

from typing import Any

from ninja import Field, Router, Schema

from retrieval.models import ChangeRecord
from retrieval.services import access
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import changes
from retrieval.services.curation import copies, mislabels, proposals, scans
from retrieval.services.curation.binning import BinCopies

from .base import Request, allow
from .changes import ChangeOut, Ids
from .jobs import JobOut

router = Router(auth=allow(Role.EDITOR))


class Scan(Schema):
    job: JobOut = Field(..., description='Ask again while it is "queued" or "running".')


class Named(Schema):
    id: int
    name: str


class Copies(Scan):
    groups: list[list[Named]] = Field(..., description="Versions of one picture, the one to keep first.")
    redundant: list[Named] = Field(..., description="Those that hold nothing that a kept picture lacks.")


class Suggestion(Schema):
    id: int
    category: str
    confidence: float


class Suggestions(Scan):
    suggestions: list[Suggestion]


class Groups(Scan):
    groups: list[list[int]]


class Suspect(Named):
    category: str
    likelier: str
    suspicion: float


class Suspects(Scan):
    suspects: list[Suspect]


@router.post("/collections/{slug}/duplicates", response=Copies)
def find_duplicates(request: Request, slug: str) -> dict[str, Any]:
    job = copies.get_current_scan(access.get_collection(request.user, slug))
    groups = [] if job.is_open else copies.list_groups(job.owner)
    return {
        "job": job,
        "groups": [group.images for group in groups],
        "redundant": [image for group in groups for image in group.redundant],
    }


@router.post("/collections/{slug}/duplicates/bin", response=ChangeOut)
def bin_redundant(request: Request, slug: str, body: Ids) -> ChangeRecord:
    """Bins those of these pictures that are still redundant. Kept ones inherit labels that they lack."""
    change = BinCopies(ids=body.ids, offered=body.ids)
    return changes.apply(access.get_collection(request.user, slug), change, request.user)


@router.post("/collections/{slug}/suggestions", response=Suggestions)
def suggest_categories(request: Request, slug: str) -> dict[str, Any]:
    """For the unlabelled pictures. None is applied."""
    job = scans.get_current(access.get_collection(request.user, slug), proposals.SUGGESTIONS)
    suggestions = [
        {"id": pk, "category": each.category, "confidence": each.confidence[pk]}
        for each in proposals.list_open_proposals(job)
        for pk in each.ids
    ]
    return {"job": job, "suggestions": suggestions}


@router.post("/collections/{slug}/groups", response=Groups)
def group_unlabelled(request: Request, slug: str) -> dict[str, Any]:
    """Unlabelled pictures that look alike, the largest group first."""
    job = scans.get_current(access.get_collection(request.user, slug), proposals.GROUPS)
    return {"job": job, "groups": [each.ids for each in proposals.list_open_proposals(job)]}


@router.post("/collections/{slug}/mislabels", response=Suspects)
def find_mislabels(request: Request, slug: str) -> dict[str, Any]:
    """The most suspect first."""
    job = scans.get_current(access.get_collection(request.user, slug), mislabels.KIND)
    return {"job": job, "suspects": mislabels.describe_suspects(job, mislabels.list_open_rows(job))}

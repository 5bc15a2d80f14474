"""Notes, attachments and events, for anything that has a case file."""

from pathlib import PurePath

from django.core.files import File
from django.db import transaction

from stormwater.core.errors import Refusal
from stormwater.core.models import Attachment, CaseFile, Event, User
from stormwater.core.roles import Permission
from stormwater.core.text import one_line

MOST_ATTACHMENT_BYTES = 25 * 1024 * 1024
ATTACHMENT_TYPES = (
    ".pdf .png .jpg .jpeg .gif .webp .heic .tif .tiff .doc .docx .xls .xlsx .ppt .pptx .odt .ods .csv .txt"
)


def log(case_file: CaseFile | None, text: str, *, actor: User) -> Event:
    return Event.objects.create(case_file=case_file, text=text, recorded_by=actor)


def add_note(*, case_file: CaseFile, text: str, actor: User) -> Event:
    actor.require(Permission.ADD_NOTES)
    return Event.objects.create(case_file=case_file, text=text, is_note=True, recorded_by=actor)


@transaction.atomic
def attach(*, case_file: CaseFile, file: File, description: str, actor: User) -> Attachment:
    actor.require(Permission.ADD_NOTES)
    name = one_line(PurePath(file.name or "").name)[-255:]
    if PurePath(name).suffix.lower() not in ATTACHMENT_TYPES.split():
        raise Refusal("Attach a PDF, an image or an office file.", field="file")
    if file.size > MOST_ATTACHMENT_BYTES:
        raise Refusal("The file is larger than 25 MB.", field="file")
    log(case_file, f"Attached {name}.", actor=actor)
    return Attachment.objects.create(
        case_file=case_file, name=name, description=description, file=file, recorded_by=actor
    )


@transaction.atomic
def remove_attachment(*, attachment: Attachment, reason: str, actor: User) -> None:
    actor.require(Permission.ADD_NOTES)
    attachment.void(reason=reason, actor=actor)
    log(attachment.case_file, f"Removed the attachment {attachment.name}: {reason}", actor=actor)

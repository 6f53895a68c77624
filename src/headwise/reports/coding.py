"""Gestures and events for the programs in which people code behaviour: ELAN and BORIS."""

import os
import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from headwise.errors import require
from headwise.io.files import replacing
from headwise.poses.people import unnamed

ELAN_SUFFIX, BORIS_SUFFIX = ".eaf", ".xlsx"
_EAF_SCHEMA = "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"  # a name; it is never fetched
_NOT_XML = re.compile("[\\x00-\\x1f\\ud800-\\udfff]")
# What pandas, with which BORIS reads the sheet, takes for a number, a boolean or an empty cell.
_NOT_TEXT = re.compile(
    r"[-+]?([\d.]+(e[-+]?\d+)?|inf|infinity|nan)|true|false|#?n/?a|<na>|null|none", re.IGNORECASE
)
_VIDEO_TYPES = {".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}


class Mark(NamedTuple):
    """A gesture or an event, in words."""

    person: str
    kind: str
    target: str
    remark: str
    start_s: float
    end_s: float

    @classmethod
    def of(cls, cells: dict[str, Any]) -> Self:
        """From a row of either table."""
        if "gesture" in cells:
            kind, target = cells["gesture"], ""
            remark = "count {count}, {amplitude_deg:.0f} degrees, confidence {confidence:.2f}"
            remark = remark.format_map(cells)
        else:
            kind, remark = cells["event"], ""
            if (target := cells["target"] or "") and kind == "zone":
                target = f"zone {target}"
            elif target:
                target = cells["target_name"] or unnamed(int(target))
        person = cells["name"] or unnamed(cells["track_id"])
        return cls(person, kind, target, remark, cells["start_s"], cells["end_s"])


def write_elan(path: Path, marks: list[Mark], video: Path | None) -> None:
    """EAF 3.0, with a tier for each person and kind."""
    document = Element(
        "ANNOTATION_DOCUMENT",
        {
            "AUTHOR": "headwise",
            "DATE": datetime.now(UTC).isoformat(timespec="seconds"),
            "FORMAT": "3.0",
            "VERSION": "3.0",
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:noNamespaceSchemaLocation": _EAF_SCHEMA,
        },
    )
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    video = video and Path(os.path.abspath(video))
    if video and not _NOT_XML.search(str(video)):
        SubElement(header, "MEDIA_DESCRIPTOR", _media(video, path.absolute().parent))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(marks))
    order, slots, count = SubElement(document, "TIME_ORDER"), [], 0
    for name, members in _tiers(marks).items():
        tier = SubElement(
            document,
            "TIER",
            TIER_ID=name,
            PARTICIPANT=members[0].person,
            ANNOTATOR="headwise",
            LINGUISTIC_TYPE_REF="headwise",
        )
        for mark in members:
            count += 1
            start, end = f"ts{2 * count - 1}", f"ts{2 * count}"
            slots += [(round(mark.start_s * 1000), start), (round(mark.end_s * 1000), end)]
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{count}",
                TIME_SLOT_REF1=start,
                TIME_SLOT_REF2=end,
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = mark.target or mark.kind
    for milliseconds, slot in sorted(slots, key=lambda slot: slot[0]):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(max(milliseconds, 0)))
    SubElement(
        document,
        "LINGUISTIC_TYPE",
        LINGUISTIC_TYPE_ID="headwise",
        TIME_ALIGNABLE="true",
        GRAPHIC_REFERENCES="false",
    )
    indent(document)
    with replacing(path) as draft:
        ElementTree(document).write(draft, "UTF-8", xml_declaration=True)


def _media(video: Path, folder: Path) -> dict[str, str]:
    """ELAN's addresses are plain paths: it would not decode `%20`.

    It tries the relative one when the two files have been moved together.
    """
    place = video.as_posix()
    media = {"MEDIA_URL": f"file:{place}" if place[:2] == "//" else f"file:///{place.lstrip('/')}"}
    media["MIME_TYPE"] = _VIDEO_TYPES.get(video.suffix.lower(), "video/*")
    if video.drive == folder.drive:
        relative = Path(os.path.relpath(video, folder)).as_posix()
        media["RELATIVE_MEDIA_URL"] = relative if relative.startswith("../") else f"./{relative}"
    return media


def _tiers(marks: list[Mark]) -> dict[str, list[Mark]]:
    """ELAN allows no overlap on a tier, so a second zone at the same time gets another."""
    tiers: dict[str, list[Mark]] = defaultdict(list)
    for mark in sorted(marks, key=lambda m: (len(m.person), m.person, m.kind, m.start_s)):
        name, number = f"{mark.person} {mark.kind}", 1
        while tiers[name] and tiers[name][-1].end_s > mark.start_s:
            number += 1
            name = f"{mark.person} {mark.kind} {number}"
        tiers[name].append(mark)
    return tiers


def write_boris(path: Path, marks: list[Mark]) -> None:
    """The sheet that "Import observations" reads. A state has one row to start and one to stop."""
    xlsxwriter = require("xlsxwriter", "a table for BORIS")
    marks = [m._replace(person=_as_text(m.person), target=_as_text(m.target)) for m in marks]
    rows = [(mark.end_s, mark.person, mark.kind, mark.target, "") for mark in marks]
    rows += [(mark.start_s, mark.person, mark.kind, mark.target, mark.remark) for mark in marks]
    rows.sort(key=lambda row: row[0])
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        xlsxwriter.Workbook(file, {"in_memory": True}) as book,
    ):
        sheet = book.add_worksheet("events")
        for number, row in enumerate([("time", "subject", "code", "modifier", "comment"), *rows]):
            for place, cell in enumerate(row):  # `write` would make formulas and links of text
                write = sheet.write_string if cell and isinstance(cell, str) else sheet.write
                write(number, place, cell)


def _as_text(name: str) -> str:
    return f"name {name}" if _NOT_TEXT.fullmatch(name) else name

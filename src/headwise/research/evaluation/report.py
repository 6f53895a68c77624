"""Sections as one HTML page, and as JSON."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from headwise.io.files import replacing
from headwise.io.ownership import claiming, is_replaceable, not_ours
from headwise.reports.page import PAGE_SUFFIXES, Html, facts, tag, write_page
from headwise.research.evaluation.figures import plotting
from headwise.research.evaluation.result import Evaluation
from headwise.research.evaluation.sections import PoseGrids, Scores, Section, ShareCurve, WorstCases

_ORIGIN = "an evaluation"


def errors_note(aligned: bool) -> str:
    offset = " One constant offset was removed." if aligned else ""
    return f"Errors are mean / deviation in degrees, over the faces found.{offset}"


def sections_of(name: str, result: Evaluation) -> list[Section]:
    summary = result.summary()
    note = errors_note(result.aligned)
    sections: list[Section] = [Scores("Result", note, {name: summary})]
    return sections + breakdowns(name, result) if "mae" in summary else sections


def breakdowns(name: str, result: Evaluation, beside: str = "") -> list[Section]:
    """`beside` says which figure of a paper the curve of error against share answers to."""
    order = f"Angles are in the {result.order} order."
    curve = "A point at 80% and 5° means that four faces in five err by 5° or less."
    worst = (
        "The largest geodesic errors, with yaw, pitch and roll. The answer's axes are in colour, "
        "with blue for the nose, and the label's are white."
    )
    return [
        PoseGrids(f"Over poses: {name}", order, result),
        ShareCurve(f"Error against share: {name}", order, result, about=f"{beside} {curve}"),
        WorstCases(f"Worst cases: {name}", order, result, about=worst),
    ]


def as_json(sections: list[Section]) -> dict[str, Any]:
    return {section.title: _plain(section.data()) for section in sections}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 4) if np.isfinite(value) else None
    return value


def report_paths(target: Path) -> tuple[Path, Path]:
    """The page and its JSON. Of the two, only a page that the user named may be anyone's."""
    page = target if target.suffix.lower() in PAGE_SUFFIXES else target / "report.html"
    data = page.with_suffix(".json")
    page.parent.mkdir(parents=True, exist_ok=True)
    ours = page.is_file() and is_replaceable(page, _ORIGIN)
    if page.is_dir() or (os.path.lexists(page) and page != target and not ours):
        raise not_ours(page)
    if os.path.lexists(data) and not (ours and data.is_file() and _mark(data) in page.read_bytes()):
        raise not_ours(data)
    return page, data


def _mark(data: Path) -> bytes:
    """JSON has no comments, so the page vouches for it."""
    return f"<!-- json {hashlib.sha256(data.read_bytes()).hexdigest()} -->".encode()


def write_report(target: Path, title: str, sections: list[Section]) -> None:
    with plotting():
        parts = [part for section in sections for part in section.html()]
    if terms := {word: meaning for s in sections for word, meaning in s.terms().items()}:
        meanings = {word: text[0].upper() + text[1:] for word, text in terms.items()}
        parts += [tag("h2", "Terms"), facts(meanings)]
    page, data = report_paths(target)
    with replacing(data) as data_draft, replacing(page) as page_draft:
        data_draft.write_text(json.dumps(as_json(sections), indent=1) + "\n", encoding="utf-8")
        with claiming({page_draft: _ORIGIN}):
            write_page(page_draft, title, [*parts, Html(_mark(data_draft).decode())])

"""Findings as one HTML page, and as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from headwise.io.files import replacing
from headwise.reports.page import table, tag, write_page
from headwise.research.evaluation.findings import Finding, PoseGrids, Scores, ShareCurve, WorstCases
from headwise.research.evaluation.outcome import Outcome

ERRORS_NOTE = "Errors are mean / deviation in degrees, over the faces found."


def of_outcome(name: str, outcome: Outcome) -> list[Finding]:
    summary = outcome.summary()
    note = ERRORS_NOTE + " One constant offset was removed." * outcome.aligned
    findings: list[Finding] = [Scores("Result", note, {name: summary})]
    return findings + closer_look(name, outcome) if "mae" in summary else findings


def closer_look(name: str, outcome: Outcome) -> list[Finding]:
    order = f"Angles are in the {outcome.order} order."
    return [
        PoseGrids(f"Over poses: {name}", order, outcome),
        ShareCurve(f"Error against share: {name}", order, outcome),
        WorstCases(f"Worst cases: {name}", f"Yaw, pitch and roll. {order}", outcome),
    ]


def as_json(findings: list[Finding]) -> dict[str, Any]:
    return {finding.title: _plain(finding.data()) for finding in findings}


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


def write_report(folder: Path, title: str, findings: list[Finding]) -> None:
    parts = []
    for finding in findings:
        parts += [tag("h2", finding.title), tag("p", finding.note)]
        if rows := finding.table():
            parts.append(table(rows[0], rows[1:]))
        parts += finding.pictures()
    write_page(folder / "report.html", title, parts)
    with replacing(folder / "report.json") as draft:
        draft.write_text(json.dumps(as_json(findings), indent=1) + "\n", encoding="utf-8")

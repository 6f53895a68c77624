"""The tables that `batch` can write besides poses."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from functools import partial

from headwise.analysis import rows
from headwise.analysis.gestures.model import SHIPPED_PATH
from headwise.batch.parts import Analysis
from headwise.io.rows import Layout, Row
from headwise.poses.openface import VIDEO_COLUMNS, video_rows
from headwise.poses.table import PoseTable


def analyses(names: Collection[str], questions: rows.Questions, layout: Layout) -> list[Analysis]:
    """Of `gestures`, `attention`, `summary`, `pairs` and `openface`."""
    model = f"{hashlib.sha256(SHIPPED_PATH.read_bytes()).hexdigest()} {questions.min_confidence}"
    rules = repr(questions.rules)
    offered = [
        Analysis(
            name,
            columns := rows.without_names(named),
            partial(_as_published, answer, layout, len(columns)),
            f"{options} {layout}",
        )
        for name, named, answer, options in (
            ("gestures", rows.GESTURE_COLUMNS, questions.gestures, model),
            ("attention", rows.EVENT_COLUMNS, questions.events, rules),
            ("summary", rows.PERSON_COLUMNS, questions.people, model + rules),
            ("pairs", rows.PAIR_COLUMNS, questions.pairs, ""),
        )
    ]
    offered.append(Analysis("openface", VIDEO_COLUMNS, video_rows, per_video=True))
    return [analysis for analysis in offered if analysis.name in names]


def _as_published(
    answer: Callable[[PoseTable], Iterable[Row]], layout: Layout, width: int, poses: PoseTable
) -> Iterable[Row]:
    """So that the same question, asked later of the pose tables, gets the same answer."""
    published = PoseTable({name: poses[name] for name in layout.columns})
    return (row[:width] for row in answer(published))

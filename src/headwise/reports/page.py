"""Self-contained HTML. Text is escaped unless it is `Html`."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from headwise.arrays import Array
from headwise.io.files import replacing

ANGLE_COLOURS = {"yaw": "#2a6fdb", "pitch": "#d9541e", "roll": "#2c9a52"}
_STYLE = """
body{font:15px/1.5 system-ui,sans-serif;color:#1c2330;
max-width:1000px;margin:2em auto;padding:0 1em}
h1,h2{overflow-wrap:anywhere}h2{margin-top:1.8em;border-bottom:1px solid #d5dae3}
table{border-collapse:collapse;margin:1em 0;font-variant-numeric:tabular-nums}
th,td{padding:.25em .5em;font-size:14px;white-space:nowrap;
text-align:right;border-bottom:1px solid #e4e8ef}
th:first-child,td:first-child{text-align:left;white-space:normal}img{max-width:100%}
figure{display:inline-block;vertical-align:top;width:176px;margin:0 12px 12px 0;font-size:12px}
figcaption{overflow-wrap:anywhere;white-space:pre-line}
"""


class Html(str):
    """Markup that needs no escaping."""


def tag(name: str, *content: object) -> Html:
    inner = "".join(part if isinstance(part, Html) else escape(str(part)) for part in content)
    return Html(f"<{name}>{inner}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("tr", *(tag("th", cell) for cell in header)), *body)


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=110, layout="constrained")


def image(picture: Figure | Array, description: str) -> Html:
    buffer, kind = io.BytesIO(), "png" if isinstance(picture, Figure) else "jpeg"
    if isinstance(picture, Figure):
        picture.savefig(buffer, format=kind, metadata={"Software": None})
    else:
        Image.fromarray(picture).save(buffer, kind, quality=85)
    data = base64.b64encode(buffer.getvalue()).decode()
    return Html(f'<img alt="{escape(description)}" src="data:image/{kind};base64,{data}">')


def write_page(path: Path, title: str, parts: Iterable[Html]) -> None:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    body = tag("body", tag("h1", title), *parts)
    head += f"{tag('title', title)}<style>{_STYLE}</style>"
    text = f'<!doctype html><html lang="en">{head}{body}</html>\n'
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")

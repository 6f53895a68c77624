"""Self-contained HTML. Text is escaped unless it is `Html`."""

import base64
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from headwise.arrays import Array
from headwise.io.files import replacing

STATIC = Path(__file__).parent / "static"
PAGE_SUFFIXES = (".html", ".htm")
_VOID = ("img", "input")


class Html(str):
    """Markup that needs no escaping."""


def tag(name: str, /, *content: object, **attributes: object) -> Html:
    """`name` may carry classes, as in `p.note`. `aria_label` is written `aria-label`.

    Content that is None, and attributes that are None or False, are left out.
    """
    name, *classes = name.split(".")
    pairs = {"class": " ".join(classes) or None, **attributes}.items()
    opening = name + "".join(
        f' {key.replace("_", "-")}="{"" if value is True else escape(str(value))}"'
        for key, value in pairs
        if value is not None and value is not False
    )
    inner = "".join(p if isinstance(p, Html) else escape(str(p)) for p in content if p is not None)
    return Html(f"<{opening}>" if name in _VOID else f"<{opening}>{inner}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], kind: str = "numbers") -> Html:
    """A wide one scrolls on its own, so that the page does not."""
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div.scrolls", tag(f"table.{kind}", head, body), tabindex=0)


def facts(pairs: Mapping[str, object]) -> Html:
    return tag("dl", *(Html(tag("dt", name) + tag("dd", value)) for name, value in pairs.items()))


def image(picture: Array, description: str, width: int | None = None) -> Html:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "jpeg", quality=80)
    data = base64.b64encode(buffer.getvalue()).decode()
    return tag("img", alt=description, width=width, src=f"data:image/jpeg;base64,{data}")


def embedded(data: object) -> Html:
    """JSON for the page's script. With no `<` in it, no text can end the element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return tag("script", Html(text), type="application/json")


def fixed(value: float, digits: int = 0) -> str:
    return f"{value:z.{digits}f}"


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def clock(seconds: float, digits: int = 0) -> str:
    """As a player shows it: 1:05, or 1:02:05."""
    whole, fraction = divmod(int(max(seconds, 0) * 10**digits + 1e-6), 10**digits)
    hours, minutes = divmod(whole // 60, 60)
    start = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{start}:{whole % 60:02}" + (f".{fraction:0{digits}}" if digits else "")


def write_page(path: Path, title: str, parts: Iterable[Html], assets: Sequence[str] = ()) -> None:
    """`assets` are style sheets and modules in `static`, each after those that it imports."""

    def joined(suffix: str) -> str:
        names = (name for name in ("page.css", *assets) if name.endswith(suffix))
        return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)

    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"{tag('title', title)}<style>{joined('.css')}</style>"
    code = re.sub(r"^import .*\n", "", joined(".js"), flags=re.MULTILINE)
    script = tag("script", Html(code), type="module") if code else None
    body = tag("body", tag("main", tag("h1", title), *parts), script)
    text = f'<!doctype html><html lang="en">{head}{body}</html>\n'
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")

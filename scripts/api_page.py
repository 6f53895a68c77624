"""Write docs/api.md from the public names' docstrings: `make docs`."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import headwise
import headwise.features
import headwise.regressors

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
MODULES = (headwise, headwise.features, headwise.regressors)
_LISTS = ("Args", "Attributes", "Raises")
_HEADING = re.compile(r"^(Args|Attributes|Raises|Returns|Yields|Example):\n", re.MULTILINE)
# Hooks between our own classes, and what scikit-learn documents.
_NOT_FOR_USERS = {"compute", "arrays", "restore", "get_params", "set_params"}


class Entry(NamedTuple):
    name: str
    value: Any
    members: list[Entry]

    @property
    def is_property(self) -> bool:
        return isinstance(self.value, property | cached_property)

    @property
    def signature(self) -> inspect.Signature | None:
        is_error = inspect.isclass(self.value) and issubclass(self.value, Exception)
        return None if self.is_property or is_error else inspect.signature(self.value)

    @property
    def parameters(self) -> list[inspect.Parameter]:
        every = self.signature.parameters.values() if self.signature else ()
        return [p for p in every if p.name != "self" and not p.name.startswith("_")]

    @property
    def sections(self) -> dict[str, str]:
        """The docstring's parts by heading; the opening text is under the empty one."""
        opening, *rest = _HEADING.split(inspect.cleandoc(self.value.__doc__ or ""))
        bodies = (inspect.cleandoc(f"\n{body}").strip() for body in rest[1::2])
        return {"": opening.strip(), **dict(zip(rest[::2], bodies, strict=True))}


def items(section: str) -> dict[str, str]:
    """A list's lines of `name: text`, with their indented continuations."""
    lines = re.sub(r"\n\s+", " ", section).splitlines()
    return {name: text.strip() for name, _, text in (line.partition(":") for line in lines)}


def entries(module: Any) -> Iterator[Entry]:
    for name in sorted(module.__all__, key=str.casefold):
        value = getattr(module, name)
        yield Entry(name, value, list(_members(name, value)) if inspect.isclass(value) else [])


def _members(name: str, kind: type) -> Iterator[Entry]:
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("headwise")]
    for member in dict.fromkeys(key for base in ours for key in vars(base)):
        value = getattr(kind, member, None) if not member.startswith("_") else None
        method = inspect.isroutine(value) and value.__module__.startswith("headwise")
        shown = method or isinstance(value, property | cached_property)
        if shown and member not in _NOT_FOR_USERS:
            yield Entry(f"{name}.{member}", value, [])


def _call(entry: Entry) -> str:
    if not entry.signature:
        return entry.name
    bare = [parameter.replace(annotation=parameter.empty) for parameter in entry.parameters]
    return re.sub(r"<(factory|function .*?)>", "...", f"{entry.name}{inspect.Signature(bare)}")


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


def _describe(entry: Entry) -> Iterator[str]:
    for heading, body in entry.sections.items():
        if heading in _LISTS:
            title = {"Args": "Parameter", "Attributes": "Attribute"}.get(heading, heading)
            rows = (f"| `{name}` | {_cell(text)} |" for name, text in items(body).items())
            yield "\n".join((f"| {title} | |", "|---|---|", *rows))
        elif heading == "Example":
            yield f"```pycon\n{body}\n```"
        elif body:
            yield f"**{heading}.** {body}" if heading else body


def _blocks() -> Iterator[str]:
    yield "# Python reference"
    yield "`make docs` writes this page from the docstrings."
    for module in MODULES:
        yield f"## `{module.__name__}`"
        yield inspect.cleandoc(module.__doc__ or "")
        described: dict[Any, str] = {}
        for entry in entries(module):
            yield f"### `{entry.name}`"
            if entry.signature:
                yield f"`{_call(entry)}`"
            yield from _describe(entry)
            if properties := [member for member in entry.members if member.is_property]:
                texts = (" ".join(member.sections[""].split()) for member in properties)
                names = (member.name.partition(".")[2] for member in properties)
                rows = (f"| `{n}` | {_cell(t)} |" for n, t in zip(names, texts, strict=True))
                yield "\n".join(("| Property | |", "|---|---|", *rows))
            shared = []
            for method in (member for member in entry.members if not member.is_property):
                first = described.setdefault(method.value.__doc__, method.name)
                if first == method.name:
                    yield f"#### `{_call(method)}`"
                    yield from _describe(method)
                else:
                    shared.append(f"`{first}`")
            if shared:
                yield f"It also has {', '.join(shared)}."


def page() -> str:
    return "\n\n".join(_blocks()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

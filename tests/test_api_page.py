import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

api = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "api_page.py")))
PUBLIC = [
    entry for module in api.MODULES for top in api.entries(module) for entry in (top, *top.members)
]


def test_the_page_is_current():
    assert api.PAGE.read_text(encoding="utf-8") == api.page(), "run `make docs`"


@pytest.mark.parametrize("entry", PUBLIC, ids=lambda entry: entry.name)
def test_every_public_name_documents_its_parameters_and_result(entry):
    sections = entry.sections
    assert sections[""]
    assert not sections[""].startswith(f"{entry.name}("), "that is Python's own docstring"
    arguments, attributes = (api.items(sections.get(name, "")) for name in ("Args", "Attributes"))
    names = {parameter.name for parameter in entry.parameters}
    assert names <= {name.lstrip("*") for name in arguments | attributes}
    assert {name.lstrip("*") for name in arguments} <= names
    if entry.signature and not inspect.isclass(entry.value):
        gives_nothing = entry.signature.return_annotation in (None, "None")
        assert gives_nothing or sections.keys() & {"Returns", "Yields"}

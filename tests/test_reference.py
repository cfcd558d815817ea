"""`docs/reference.md` is what its script writes, and leaves no public name unexplained."""

import runpy

from support import ROOT

SCRIPT = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))


def test_the_reference_is_up_to_date():
    page, _ = SCRIPT["generate"]()
    assert SCRIPT["PAGE"].read_text(encoding="utf-8") == page, "run python docs/generate_reference.py"


def test_every_public_name_has_a_docstring():
    _, undocumented = SCRIPT["generate"]()
    assert undocumented == []

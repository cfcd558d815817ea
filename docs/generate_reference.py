"""`python docs/generate_reference.py` writes `docs/reference.md` from the docstrings of the public names."""

import ast
import dataclasses
import functools
import importlib
import inspect
import re
import types
import typing
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tilecore.formats.schema import field_types

PAGE = Path(__file__).with_name("reference.md")
INTERFACE = Path(__file__).parents[1] / "tests" / "test_interface.py"
INTRODUCTION = """# Reference

Every public name. `python docs/generate_reference.py` writes this page from the docstrings, so edit those instead."""


class Definition(NamedTuple):
    node: Any
    doc: str


def _definitions(body: list[ast.stmt]) -> dict[str, Definition]:
    """What a module, a class or a constructor defines. A variable's docstring is the text that follows it."""
    found = {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.setdefault(node.name, Definition(node, ast.get_docstring(node) or ""))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            text = after.value.value if isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant) else ""
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            found.setdefault(name, Definition(node, inspect.cleandoc(text)))
    return found


@functools.cache
def _statements(module: str) -> list[ast.stmt]:
    return ast.parse(inspect.getsource(importlib.import_module(module))).body


def _find(module: str, name: str) -> Definition:
    """Follow imports to where a name is defined. Kernels are wrapped, so only their source has their signature."""
    if inspect.ismethod(value := getattr(importlib.import_module(module), name)):
        owner = type(value.__self__)
        return _definitions(_find(owner.__module__, owner.__name__).node.body)[value.__name__]
    for node in _statements(module):
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return _find(str(node.module), name)
    return _definitions(_statements(module))[name]


def _signature(name: str, node: Any, doc: str) -> tuple[str, str]:
    """How to call it, and the rest of its docstring, which may have begun with that."""
    if written := re.match(rf"`({name}\(.*?\))`: (.)(.*)", doc, re.DOTALL):
        return written[1], written[2].upper() + written[3]
    if not isinstance(node, ast.FunctionDef):
        return name, doc
    returns = ast.unparse(node.returns).strip("'") if node.returns else "None"
    if "property" in map(ast.unparse, node.decorator_list):
        return f"{name}: {returns}", doc
    arguments = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(node.args)).replace("=", " = ")
    return f"{name}({arguments})" + f" -> {returns}" * (returns != "None"), doc


def _markdown(doc: str) -> str:
    """Sections such as `Args:` become lists."""

    def as_list(section: re.Match[str]) -> str:
        entries = re.sub(r"\n {5,}", " ", section[2]).strip("\n").splitlines()
        items = (re.sub(r"^([\w*]+):", r"`\1`:", entry.strip()) for entry in entries)
        return f"{section[1]}:\n\n" + "".join(f"- {item}\n" for item in items)

    return re.sub(r"(?m)^(Args|Returns|Raises):\n((?: {4}.*\n?)+)", as_list, doc).strip()


def _type_text(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Annotated:
        return " ".join([_type_text(arguments[0]), *(str(rule) for rule in arguments[1:] if not callable(rule))])
    if origin in (typing.Union, types.UnionType):
        return ", or ".join(map(_type_text, arguments))
    name = kind.__name__ if isinstance(kind, type) else str(kind)
    return "`" + re.sub(r"\b[a-z_.]+\.", "", name).replace("NoneType", "None") + "`"


def _attributes(cls: type, members: dict[str, Definition]) -> Iterator[str]:
    fields = {field.name: field for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
    for name, (node, doc) in members.items():
        kind = f"`{ast.unparse(node.annotation)}`" if isinstance(node, ast.AnnAssign) else ""
        default = (
            f"`{vars(cls)[name]!r}`" if name in vars(cls) and not inspect.isdatadescriptor(vars(cls)[name]) else ""
        )
        if name in fields and fields[name].metadata:  # A command's setting.
            kind, doc = _type_text(field_types(cls)[name]), fields[name].metadata["help"]
        cells = (f"`{name}`", kind, re.sub(r"\w+Path\(", "Path(", default), " ".join(doc.split()))
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _entries(module: str, name: str) -> Iterator[tuple[str, str, str, str]]:
    """A name, and then its methods: each one's full name, heading, docstring and table of attributes."""
    node, doc = _find(module, name)
    if not isinstance(node, ast.ClassDef):
        signature, doc = _signature(name, node, doc)
        yield f"{module}.{name}", f"### `{name}`" + f"\n\n`{signature}`" * (signature != name), doc, ""
        return
    cls, heading = getattr(importlib.import_module(module), name), f"### `{name}`"
    members = {
        key: member
        for key, member in _definitions(node.body).items()
        if member.doc or isinstance(member.node, ast.AnnAssign) or key == "__init__" or not hasattr(cls.__base__, key)
    }  # An override with nothing to add is described under the base class.
    if bases := [base for base in map(ast.unparse, node.bases) if re.fullmatch(r"[A-Z]\w+", base)]:
        heading += f"\n\nA `{bases[0]}`."
    if constructor := members.get("__init__"):
        heading += f"\n\n`{_signature(name, constructor.node, '')[0]}`"
        own = _definitions(constructor.node.body)
        members |= {key[5:]: own[key] for key in own if key.startswith("self.") and key[5:] not in members}
    members = {key: member for key, member in members.items() if key.isidentifier() and not key.startswith("_")}
    methods = {key: members.pop(key) for key in list(members) if isinstance(members[key].node, ast.FunctionDef)}
    rows = list(_attributes(cls, members))
    header = ["| attribute | type | default | |", "| --- | --- | --- | --- |"] if rows else []
    yield f"{module}.{name}", heading, doc, "\n".join(header + rows)
    for key, method in methods.items():
        signature, doc = _signature(key, *method)
        yield f"{module}.{name}.{key}", f"#### `{name}.{signature}`", doc, ""


def generate() -> tuple[str, list[str]]:
    """The page, and the public names that have no docstring."""
    modules = _definitions(ast.parse(INTERFACE.read_text(encoding="utf-8")).body)["MODULES"].node.value.keys
    names = list(map(ast.literal_eval, modules))
    parts, undocumented = [INTRODUCTION, " · ".join(f"[`{name}`](#{name.replace('.', '')})" for name in names)], []
    for name in names:
        module = importlib.import_module(name)
        parts += [f"## `{name}`", inspect.getdoc(module) or ""]
        for public in module.__all__:
            for full_name, heading, doc, table in _entries(name, public):
                parts += [heading, _markdown(doc), table]
                undocumented += [full_name] * (not doc)
    return "\n\n".join(filter(None, parts)) + "\n", undocumented


if __name__ == "__main__":
    PAGE.write_text(generate()[0], encoding="utf-8", newline="\n")

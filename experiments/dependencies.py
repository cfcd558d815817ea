"""What a result depends on: the shipped bots' versions, which `--resume` keeps, and files, which must not change."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from agents.external.command import Command
from agents.shipped import MAX_VERSION, SHIPPED, Versions, default_version, weights_file
from agents.specs import bot_file, parse, unpinned, version_of
from experiments.folders import CONFIG
from experiments.games import BUILT_IN
from experiments.shell.blame import OUR_PACKAGES, is_users
from tilecore import Game
from tilecore.checks import brief, check_integer

_KEY, _VERSIONS = "depends_on", "versions"
Hashes = dict[str, str]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def saved_versions(folder: Path, saved: Mapping[str, Any]) -> dict[str, int]:
    """What each shipped bot's name stood for when a folder was begun. One that it does not list was at version 1."""
    if not saved:
        return {}
    what = f"{folder / CONFIG}: {_VERSIONS}"
    if not isinstance(versions := saved.get(_VERSIONS, {}), dict):
        raise ValueError(f"{what} must give a number for each shipped bot, not {brief(versions)}")
    return {name: check_integer(f"{what}: {name}", versions.get(name, 1), 1, MAX_VERSION) for name in SHIPPED}


def versions_in_use(game: Game, specs: Iterable[str]) -> dict[str, int]:
    """Of the shipped bots whose specs give none."""
    return {name: default_version(game, name) for name in unpinned(specs)}


def of_data(game: Game, specs: Iterable[str]) -> Hashes:
    """Checkpoints, and the files that options and commands name. Take them first, since a bot may write a log."""
    named: list[Any] = [] if game.name in BUILT_IN else list(game.options.values())
    files = {}
    for text in specs:
        spec = parse(text)
        if spec.kind == "user":
            named += spec.options.values()
        elif spec.kind == "exec":
            command = Command.parse(spec.source)
            named += command.paths()
            if not any(map(os.path.isfile, command.paths())):  # Then the installed program is the bot itself.
                files[command.words[0]] = command.program()
        elif file := bot_file(spec):
            files[spec.source] = file
        elif version := version_of(text, game):
            weights = weights_file(game, spec.source, version)
            files[f"the shipped {weights.stem}"] = weights
    for path in (Path(value) for value in named if isinstance(value, str | os.PathLike)):
        is_own_folder = os.path.isdir(path) and not Path.cwd().is_relative_to(path.resolve())  # noqa: PTH112
        files |= {file.as_posix(): file for file in (sorted(path.iterdir()) if is_own_folder else [path])}
    return {name: sha256(path) for name, path in files.items() if os.path.isfile(path)}  # noqa: PTH113


def of_code(game: str, specs: Iterable[str], also_in: Iterable[Path] = ()) -> Hashes:
    """The source of a user's game and bots, with all of the user's that it imports.

    Imports are read from the source, since one inside a function may not have run yet. `also_in` are folders
    that a bot in another process has put on its import path.
    """
    classes = [named for spec in map(parse, specs) for named in spec.classes]
    if game not in BUILT_IN:
        classes.append(game.rpartition(":")[::2])
    folders = [*map(os.path.abspath, sys.path), *map(str, sorted(also_in))]
    return {name: digest for source, cls in classes for name, digest in _of_class(source, cls, folders).items()}


def record(folder: Path, saved: dict[str, Any], now: Hashes, versions: Versions) -> dict[str, Any]:
    """What to add to `config.json`, which is checked against the `saved` one. That may have no hashes yet."""
    hashes = saved.get(_KEY, now)
    check_unchanged(folder, hashes, now)
    return {key: value for key, value in {_VERSIONS: versions, _KEY: hashes}.items() if value}


def check_unchanged(folder: Path, saved: object, now: Hashes, what: str = "a file") -> None:
    if not isinstance(saved, dict):
        raise ValueError(f"cannot resume {folder}: the hashes in its config.json are damaged")
    if changed := [name for name, digest in saved.items() if now.get(name) != digest]:
        raise ValueError(
            f"cannot resume {folder}: {what} has changed since it was started (see {', '.join(changed)}). "
            "Put it back as it was, or start anew with another --out"
        )


def _of_class(source: str, class_name: str, folders: list[str]) -> Hashes:
    if source == "__main__":
        script = Path(getattr(sys.modules[source], "__file__", ""))
        code = _definitions(_tree(script), class_name)
        hashes = {f"{class_name} in the script": hashlib.sha256(ast.unparse(code).encode()).hexdigest()}
        wanted = list(_imports(code, ""))
    elif source.endswith(".py"):
        hashes, wanted = {source: sha256(Path(source))}, list(_imports(_tree(Path(source)), ""))
        folders = [str(Path(source).resolve().parent), *folders]
    else:
        hashes, wanted = {}, [source]
    seen = set()
    while wanted:
        name = wanted.pop()
        top = name.partition(".")[0]
        if name in seen or top in ("", *OUR_PACKAGES):
            continue
        seen.add(name)
        parent = name.rpartition(".")[0]
        wanted.append(parent)
        file = _find(name, folders)
        if file and (is_users(file) or top == source.partition(".")[0]):
            hashes[source if name == source else f"{name}, which {source} imports"] = sha256(file)
            wanted += _imports(_tree(file), name if file.stem == "__init__" else parent)
    return dict(sorted(hashes.items()))


def _find(module: str, folders: Sequence[str]) -> Path | None:
    """A module's file, without running it or its packages."""
    top, *inner = module.split(".")
    spec = PathFinder.find_spec(top, folders) or next(
        filter(None, (finder.find_spec(top, None) for finder in sys.meta_path)),  # As for `pip install -e`.
        None,
    )
    for name in inner:
        spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None


def _tree(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, OSError):  # A compiled module, or a notebook, which has no file.
        return ast.Module([], [])


def _imports(code: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(code):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                start = package.rsplit(".", level - 1)[0] if level else ""
                yield from (".".join(filter(None, [start, module, alias.name])) for alias in names)
            case ast.Call(ast.Attribute(attr="import_module") | ast.Name("import_module"), [ast.Constant(str(name))]):
                yield name


def _definitions(script: ast.Module, class_name: str) -> ast.Module:
    """What a class in a script is made of. The rest of the script may change, if only to say `resume=True`."""
    used: set[str] = set()
    wanted, statements = {class_name}, []
    while wanted != used:
        used = wanted
        statements = [statement for statement in script.body if _defined_by(statement) & used]
        wanted = used | {node.id for part in statements for node in ast.walk(part) if isinstance(node, ast.Name)}
    return ast.Module(statements, [])


def _defined_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names) | ast.ImportFrom(names=names):
            return {alias.asname or alias.name.partition(".")[0] for alias in names}
        case ast.Assign(targets):
            ids = (node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
            return set(filter(str.isupper, ids))
    return set()

"""Loading a class that the user names as `module:Class` or `file.py:Class`."""

import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from tilecore.checks import brief, suggestion
from tilecore.loading import neighbours


def _import_file(path: Path) -> ModuleType:
    path = path.resolve()
    # Two files of one name must not meet, and neither may hide a real module.
    name = f"{path.stem}@{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}".replace(".", "_")
    if name not in sys.modules:
        neighbours.reserve(path)
        neighbours.add_folder(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _import_module(name: str) -> ModuleType:
    top = neighbours.locate(name.partition(".")[0])
    if name not in sys.modules and top and not neighbours.is_library(top):
        neighbours.reserve(top)
    return importlib.import_module(name)


def load_class(source: str, name: str) -> type:
    """Import a module, or run a file that ends in `.py`, and return one of its classes."""
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {brief(source)}: {type(error).__name__}: {error}") from error
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        raise ValueError(f"{source} has no class {brief(name)}; {suggestion(name, classes)}")
    return classes[name]

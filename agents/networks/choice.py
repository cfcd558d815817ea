"""What `--network` names: `mlp`, `conv` or a user's class, with its options. Reading it runs no code of the user's."""

import inspect
import re
from typing import NamedTuple

from agents.base import parse_options
from tilecore.checks import brief, suggestion
from tilecore.loading.classes import load_class

BUILT_IN = {"mlp": "Mlp", "conv": "Conv"}
_OPTIONS = re.compile(r":(?=\s*\w+\s*=)")
_handed_over: dict[str, type] = {}
"""The classes that `name_of` has named, some of which no import could find."""


class NetworkSpec(NamedTuple):
    name: str
    """`mlp`, `conv`, `module:Class` or `file.py:Class`."""
    options: dict[str, str]

    @classmethod
    def parse(cls, text: object) -> "NetworkSpec":
        if not isinstance(text, str):
            raise ValueError(f"a network is mlp, conv, file.py:Class or a class, not {brief(text)}")
        name, *options = _OPTIONS.split(text, maxsplit=1)
        source, _, class_name = name.rpartition(":")
        if name not in BUILT_IN and (not source or source in BUILT_IN or not class_name.isidentifier()):
            raise ValueError(
                f"the network {brief(text)} is not built in, or file.py:Class, with any options after it as "
                f":key=value; {suggestion(name, BUILT_IN)}"
            )
        return cls(name, parse_options(options[0], f"the network {brief(text)}") if options else {})

    @property
    def classes(self) -> list[tuple[str, str]]:
        """The user's class, if it is one, as its module or file and its name."""
        return [] if self.name in BUILT_IN else [self.name.rpartition(":")[::2]]

    def load(self) -> type:
        if self.name in BUILT_IN:
            return load_class(f"{__package__}.built_in", BUILT_IN[self.name])
        return _handed_over.get(self.name) or load_class(*self.classes[0])


def name_of(network: type) -> str:
    """The name by which a spec finds this class."""
    module = network.__module__
    name = f"{inspect.getfile(network) if '@' in module else module}:{network.__name__}"
    _handed_over[name] = network
    return name

"""Bots by name: reading a spec such as `mcts:sims=200`, and making the bot."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agents.algorithms import trained_agent
from agents.base import Agent, NoOptions, read_options
from agents.checkpoints import Checkpoint
from agents.search.agent import Mcts
from agents.shipped import SHIPPED, Shipped
from agents.users import UserBot
from agents.yardsticks import Greedy, Random
from tilecore.checks import brief, check_seed, suggestion

BUILT_IN = ("random", "greedy", "mcts", "ppo", "champion")
MAX_SPEC_LENGTH = 4096

_OPTIONS = re.compile(r":(?=[^:]*=)")
_PLAIN_OPTIONS = re.compile(r":(?=\s*[\w-]+\s*=)")
_BY_CLASS = "To enter it, write a small class whose act(state) {}, and name that as in my_bots.py:Mine (docs/bots.md)"
_OTHER_FILES = {
    ".zip": ("a zip archive, such as Stable-Baselines3 saves", _BY_CLASS.format("asks the loaded model")),
    ".pt .pth .ckpt .onnx .pkl .pickle .joblib .h5 .keras .npz": (
        "another library's model",
        _BY_CLASS.format("asks the loaded model"),
    ),
    ".js .mjs .ts .sh .bat .exe .jar .rb .pl .lua .jl .go .rs .c .cpp .java": (
        "a program in another language",
        _BY_CLASS.format("runs it with subprocess"),
    ),
    ".ipynb": ("a notebook", "Inside it, name your class as __main__:Mine. Or move the class to a .py file"),
}
"""By their suffixes, files that people try to enter as bots: what each is, and how to enter it."""


@dataclass(frozen=True)
class Spec:
    """A spec taken apart. Reading one runs no code of the user's."""

    kind: Literal["built_in", "checkpoint", "user"]
    source: str
    """The built-in name, the checkpoint's path, or the user's module or file."""
    class_name: str
    options: dict[str, str]


def _parse_options(text: str, spec: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for pair in text.split(","):
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise ValueError(f"bot {brief(spec)}: options are written key=value, not {brief(pair)}")
        if key in options:
            raise ValueError(f"bot {brief(spec)}: the option {brief(key)} is given twice")
        options[key] = value
    return options


def _names_a_bot(name: str) -> bool:
    if name in BUILT_IN or os.path.exists(name):  # noqa: PTH110  (Path.exists raises on some names)
        return True
    source, _, class_name = name.rpartition(":")
    is_source = os.path.isfile(source) if source.endswith(".py") else source != "" and ":" not in source  # noqa: PTH113
    return is_source and class_name.isidentifier()


def _split(spec: str) -> tuple[str, str]:
    """A spec's name and its options. Either may hold colons, so the name is the longest that names a bot."""
    ends = [colon.start() for colon in _OPTIONS.finditer(spec)][::-1]
    ends.insert(1 if ends and ends[0] == spec.rfind(":") else 0, len(spec))  # A last part with "=" is options first.
    likeliest = colon.start() if (colon := _PLAIN_OPTIONS.search(spec)) else len(spec)  # It is for the message.
    end = next((end for end in ends if _names_a_bot(spec[:end])), likeliest)
    return spec[:end], spec[end + 1 :]


def _path_spec(path: str, options: dict[str, str]) -> Spec:
    if path.endswith(".py"):
        raise ValueError(f"bot {brief(path)}: name the class too, as in {path}:MyBot")
    return Spec("checkpoint", path, "", options)


def as_text(spec: str | os.PathLike[str]) -> str:
    """A spec as one would type it. A path is written so that it cannot be read as a built-in bot."""
    if not isinstance(spec, os.PathLike):
        return spec
    text = str(Path(spec))
    return f"./{text}" if text.partition(":")[0] in BUILT_IN else text


def parse(spec: str | os.PathLike[str]) -> Spec:
    if isinstance(spec, os.PathLike):
        return _path_spec(as_text(spec), {})
    if not isinstance(spec, str) or not 0 < len(spec) <= MAX_SPEC_LENGTH:
        raise ValueError(f"a bot's spec is text of 1 to {MAX_SPEC_LENGTH:,} characters, not {brief(spec)}")
    name, option_text = _split(spec)
    options = _parse_options(option_text, spec) if option_text else {}
    if name in BUILT_IN:
        return Spec("built_in", name, "", options)
    if os.path.exists(name):  # noqa: PTH110
        return _path_spec(name, options)
    source, _, class_name = name.rpartition(":")
    if source in BUILT_IN:
        raise ValueError(f"bot {brief(spec)}: options are written key=value, not {brief(class_name)}")
    if source and class_name.isidentifier():
        return Spec("user", source, class_name, options)
    raise ValueError(
        f"{brief(name)} is not a built-in bot, a file, a folder or module:Class; {suggestion(name, BUILT_IN)}"
    )


def _load_checkpoint(path: Path) -> Checkpoint:
    try:
        return Checkpoint.load(path)
    except ValueError:
        if not path.is_file() or path.suffix == ".safetensors":
            raise
        for suffixes, (kind, advice) in _OTHER_FILES.items():
            if path.suffix.lower() in suffixes.split():
                raise ValueError(f"{path} is {kind}, not a Tilelab checkpoint. {advice}") from None
        advice = _BY_CLASS.format("uses it")
        raise ValueError(f"{path} is not a .safetensors checkpoint that this Tilelab reads. {advice}") from None


def make(spec: str | os.PathLike[str], seed: int | None = None) -> Agent:
    """Make a bot: a built-in one, one that `train` wrote, or the user's own class. See `docs/bots.md`."""
    parsed = parse(spec)
    if seed is not None:
        seed = check_seed(seed)
    if parsed.kind == "user":
        return UserBot(parsed.source, parsed.class_name, parsed.options, seed)
    if parsed.kind == "checkpoint":
        return trained_agent(_load_checkpoint(Path(parsed.source)), parsed.options, seed)
    if parsed.source == "mcts":
        return Mcts(parsed.options, seed)
    if parsed.source in SHIPPED:
        return Shipped(parsed.source, parsed.options, seed)
    read_options(parsed.source, parsed.options, NoOptions)
    return {"random": Random, "greedy": Greedy}[parsed.source](seed)

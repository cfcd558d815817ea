"""Bots by name: reading a spec such as `mcts:sims=200`, and making the bot."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agents.base import Agent, check_options
from agents.checkpoints import Checkpoint
from agents.search.agent import Mcts
from agents.trained import SHIPPED, Shipped, trained_agent
from agents.users import UserBot
from agents.yardsticks import Greedy, Random
from tilecore.checks import brief, check_seed, suggestion

BUILT_IN = ("random", "greedy", "mcts", "ppo", "champion")
MAX_SPEC_LENGTH = 4096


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


def parse(spec: str) -> Spec:
    if not isinstance(spec, str) or not 0 < len(spec) <= MAX_SPEC_LENGTH:
        raise ValueError(f"a bot's spec is text of 1 to {MAX_SPEC_LENGTH:,} characters, not {brief(spec)}")
    name, colon, last = spec.rpartition(":")
    name, options = (name, _parse_options(last, spec)) if colon and "=" in last else (spec, {})
    if name in BUILT_IN:
        return Spec("built_in", name, "", options)
    if os.path.exists(name):  # noqa: PTH110  (Path.exists raises on some names)
        if name.endswith(".py"):
            raise ValueError(f"bot {brief(spec)}: name the class too, as in {name}:MyBot")
        return Spec("checkpoint", name, "", options)
    source, _, class_name = name.rpartition(":")
    if source in BUILT_IN:
        raise ValueError(f"bot {brief(spec)}: options are written key=value, not {brief(class_name)}")
    if source and class_name.isidentifier():
        return Spec("user", source, class_name, options)
    raise ValueError(
        f"{brief(name)} is not a built-in bot, a file, a folder or module:Class; {suggestion(name, BUILT_IN)}"
    )


def make(spec: str | os.PathLike[str], seed: int | None = None) -> Agent:
    """Make a bot: a built-in one, one that `train` wrote, or the user's own class. See `docs/bots.md`."""
    parsed = parse(str(Path(spec)) if isinstance(spec, os.PathLike) else spec)
    if seed is not None:
        check_seed(seed)
    if parsed.kind == "user":
        return UserBot(parsed.source, parsed.class_name, parsed.options, seed)
    if parsed.kind == "checkpoint":
        return trained_agent(Checkpoint.load(Path(parsed.source)), parsed.options, seed)
    if parsed.source == "mcts":
        return Mcts(parsed.options, seed)
    if parsed.source in SHIPPED:
        return Shipped(parsed.source, parsed.options, seed)
    check_options(parsed.source, parsed.options, ())
    return {"random": Random, "greedy": Greedy}[parsed.source](seed)

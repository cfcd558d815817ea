"""Checkpoints: one safetensors file with an agent's weights, and metadata that says what it plays."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from tilecore import Game
from tilecore.checks import brief
from tilecore.compiled import compiled
from tilecore.formats.commands import flags, quoted
from tilecore.formats.files import write_atomically
from tilecore.jit import Array
from tilecore.options import plain

FORMAT = 1
AGENT_FILE = "agent.safetensors"
VARIED = "varied"
"""The note of an agent that was trained across options and component sets, and so plays any."""
CONTENDERS = "contenders"
"""The note of a value network that last learned from contests between moves."""
MAX_BYTES = 2 * 1024**3
STORED_AS = {"value": "mcts"}
"""Names that `--algo` takes too, each with the name that files have for it."""


def flag_name(algo: str) -> str:
    """What messages call the algorithm that files call `algo`."""
    return next((name for name, stored in STORED_AS.items() if stored == algo), algo)


def _description(game: Game) -> dict[str, Any]:
    components = compiled(game).components
    return {
        "game": game.name,
        "options": plain(game.options),
        "components": components.sha256 if components else "",
        "observation_version": game.observation_version,
        "encoder_versions": dict(compiled(game).setup.encoder_versions),
    }


def train_command(game: Game, algo: str) -> str:
    """The command that trains an agent for this game and these options."""
    changed = {key: value for key, value in compiled(game).arguments().items() if value != getattr(type(game), key)}
    if compiled(game).components and "components" in changed:
        changed["components"] = "FILE"
    chosen = [] if algo == "ppo" else ["--algo", flag_name(algo)]
    return f"python -m experiments.train {quoted(game.name, *chosen, *flags(changed))}"


@dataclass(frozen=True)
class Checkpoint:
    """Arrays, and what they were trained for."""

    tensors: dict[str, Array]
    algo: str
    steps: int
    trained_for: dict[str, Any]
    notes: dict[str, str]
    """Any other metadata, such as the command and seed that made it."""
    origin: str = "the agent"

    @classmethod
    def of(cls, game: Game, algo: str, steps: int, tensors: dict[str, Array], **notes: str) -> "Checkpoint":
        return cls(tensors, algo, steps, _description(game), notes)

    def save(self, path: Path) -> None:
        fields = {"format": FORMAT, "algo": self.algo, "steps": self.steps, **self.trained_for, **self.notes}
        metadata = {key: value if isinstance(value, str) else json.dumps(value) for key, value in fields.items()}
        tensors = {name: np.asarray(tensor, order="C") for name, tensor in self.tensors.items()}
        write_atomically(path, safetensors.numpy.save(tensors, metadata))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a checkpoint, or the agent in a run's folder."""
        path = path / AGENT_FILE if path.is_dir() else path
        tensors, notes = _read(path)
        try:
            numbers = {key: int(notes.pop(key)) for key in ("steps", "observation_version")}
            trained_for: dict[str, Any] = {key: notes.pop(key) for key in ("game", "components")}
            trained_for.update(
                options=dict(json.loads(notes.pop("options"))), observation_version=numbers["observation_version"]
            )
            trained_for["encoder_versions"] = dict(json.loads(notes.pop("encoder_versions", "{}")))
            algo = notes.pop("algo")
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"{path} has missing or damaged metadata: {type(error).__name__}: {error}") from None
        return cls(tensors, algo, numbers["steps"], trained_for, notes, str(path))

    def version_of(self, encoder: str) -> int:
        return self.trained_for["encoder_versions"].get(encoder, 0)

    def check(self, game: Game, encoder: str, *, any_options: bool = False) -> None:
        """Refuse a game other than the one it was trained for, naming the difference. Only one encoder counts."""
        ours, theirs = dict(self.trained_for), _description(game)
        is_kept = encoder == "inputs" and self.version_of(encoder) in compiled(game).setup.older_inputs
        for description in (ours, theirs):
            versions = description.pop("encoder_versions")
            description[f"the version of `{encoder}`"] = is_kept or versions.get(encoder, 0)
        if any_options or VARIED in self.notes:
            del theirs["options"], theirs["components"]
        elif ours["game"] == theirs["game"]:
            ours, theirs = {**ours["options"], **ours}, {**theirs["options"], **theirs}
        for key, value in theirs.items():
            if ours.get(key) == value:
                continue
            difference = f"{key}={brief(ours.get(key))}, not {brief(value)}"
            if key == "components":
                difference = f"another component set ({ours[key][:8]}, not {value[:8]}): check --components"
            raise ValueError(
                f"{self.origin} was trained for {difference}. "
                f"To train one that can play this game: {train_command(game, self.algo)}"
            )

    def tensor(self, name: str, shape: tuple[int, ...]) -> Array:
        """One array of weights, which must be whole."""
        tensor = self.tensors.get(name)
        if tensor is None or tensor.shape != shape or tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise ValueError(f"{self.origin} is damaged: {name!r} must be finite float32 values in the shape {shape}")
        return tensor


def _read(path: Path) -> tuple[dict[str, Array], dict[str, str]]:
    if not path.is_file():
        raise ValueError(f"there is no checkpoint at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of 2 GB for a checkpoint")
    try:
        with safetensors.safe_open(path, "np") as file:
            metadata = dict(file.metadata() or {})
            version = metadata.pop("format", "")
            tensors = {name: file.get_tensor(name) for name in file.keys()} if version == str(FORMAT) else {}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError, TypeError) as error:
        raise ValueError(f"{path} is truncated, damaged or not a safetensors checkpoint: {error}") from None
    if not version.isdecimal():
        raise ValueError(f"{path} is a safetensors file, but not a Tilelab checkpoint")
    if version != str(FORMAT):
        raise ValueError(
            f"{path} has format {brief(version)}, and this Tilelab reads format {FORMAT}: a newer one wrote it"
        )
    return tensors, metadata

"""`Game`: a set of rules under chosen options."""

import functools
import inspect
import math
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, dataclass_transform

import numpy as np

from tilecore.checks import brief, check_integer, suggestion, tidy
from tilecore.definition import Setup, check_kernels, check_setup
from tilecore.drawing.choices import Choice
from tilecore.formats.components import ComponentFormat, Components
from tilecore.jit import Engine
from tilecore.kernels.hooks import MAX_ACTIONS, MAX_OUTCOMES, MAX_PLAYERS
from tilecore.options import BATCH_KEYWORDS, ENVIRONMENT_KEYWORDS, GYMNASIUM_KEYWORDS, check_option
from tilecore.state import IllegalMove, State


@dataclass_transform(kw_only_default=True)
class Game:
    """The base of all games. A subclass's annotated attributes are its options, with their defaults."""

    name: ClassVar[str]
    kernels: ClassVar[Sequence[Callable[..., Any]]] = ()
    observation_version: ClassVar[int] = 0
    _component_format: ClassVar[ComponentFormat | None] = None
    _defined: ClassVar[dict[str, type["Game"]]] = {}
    """Every game class imported so far, by name."""
    players: int = 2

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            module, _, _ = cls.__module__.partition("@")  # A file keeps its game's name when it is edited or moved.
            cls.name = f"{module}:{cls.__qualname__}"
        Game._defined[cls.name] = cls

    def __init__(self, /, **options: Any) -> None:
        self._check_declarations()
        self._check_option_names(options)
        self._component_set: Components | None = None
        self.options: dict[str, Any] = {"players": self.players}
        for key, kind in self._option_types().items():
            value = options.get(key, default := getattr(self, key))
            if key == "components" and self._component_format:
                self._component_set = self._component_format.load(value)
            else:
                value = self.options[key] = None if value is default is None else check_option(key, value, kind)
            vars(self)[key] = value
        self._component_data: dict[str, Any] = self._component_set.data if self._component_set else {}
        self.players = self.options["players"] = check_integer("players", self.players, 2, MAX_PLAYERS)
        spec = self.setup()
        try:
            if not isinstance(spec, Setup):
                raise ValueError(f"setup() must return a Setup, not {brief(spec)}")
            self._spec = check_setup(spec, self.players, check_kernels(self.kernels))
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        self._adopt(self._spec)

    def setup(self) -> Setup:
        """Build the tables, the first position and the notation from the options."""
        raise ValueError(f"{self.name} must define setup()")

    def to_text(self, state: State) -> str:
        """What `str(state)` gives."""
        return f"{self.name} after: {', '.join(state.moves) or 'no moves'}"

    def to_svg(self, state: State) -> str:
        """What `state.to_svg()` gives: an SVG document whose size depends on the options alone."""
        raise NotImplementedError

    def choices(self, state: State) -> Sequence[Choice]:
        """Where to click for the mover's moves. Any that is left out becomes a button."""
        return ()

    def explain_score(self, state: State, seat: int) -> Mapping[str, int]:
        """The parts that add up to a seat's score, by name."""
        return {}

    def why_illegal(self, state: State, action: int) -> str | None:
        """The rule that an illegal action breaks."""
        return None

    @classmethod
    @functools.cache
    def _option_types(cls) -> dict[str, Any]:
        """Each option's name and type."""
        hints = typing.get_type_hints(cls)
        own = [name for base in cls.__mro__[::-1] if base is not Game for name in inspect.get_annotations(base)]
        return {name: hints[name] for name in own if typing.get_origin(hints[name]) is not ClassVar}

    @classmethod
    def _check_declarations(cls) -> None:
        if not isinstance(cls.name, str) or not cls.name.strip():
            raise ValueError(f"the name of {cls.__name__} must be text, not {brief(cls.name)}")
        check_integer(f"the observation_version of {cls.name}", cls.observation_version, 0, math.inf)
        for name in cls._option_types():
            if name in (*ENVIRONMENT_KEYWORDS, *BATCH_KEYWORDS, *GYMNASIUM_KEYWORDS):
                raise ValueError(f"rename the option {name!r} of {cls.name}: environments have that keyword")
            if name in ("options", "num_actions", "kernels") or callable(getattr(Game, name, None)):
                raise ValueError(
                    f"rename the option {name!r} of {cls.name}, or drop its annotation: Game has that name"
                )
            if not hasattr(cls, name):
                raise ValueError(f"the option {name!r} of {cls.name} needs a default")

    @classmethod
    def _check_option_names(cls, names: Iterable[str], keywords: Sequence[str] = ()) -> None:
        """`keywords` are the caller's own, which a misspelt name may have meant."""
        known = [*cls._option_types(), *keywords]
        for name in names:
            if name not in known:
                raise ValueError(f"{cls.name} has no option {brief(name)}; {suggestion(name, known)}")

    def new(self) -> State:
        """The position before the first move."""
        return State(self, self._spec.start.copy(), [])

    def replay(self, moves: Iterable[str | int]) -> State:
        """The position after these moves."""
        if isinstance(moves, str):
            raise ValueError("replay takes a list of moves, not one text")
        state = self.new()
        for index, move in enumerate(moves):
            try:
                state.play(move)
            except IllegalMove as error:
                raise IllegalMove(f"move {index} (counting from 0): {error}") from None
        return state

    def action_name(self, action: int) -> str:
        return self._move_names[check_integer("an action", action, 0, self.num_actions - 1)]

    def parse_action(self, text: str) -> int:
        """The number of a player's move. Case and extra spaces do not matter."""
        action = self._actions.get(tidy(text)) if isinstance(text, str) else None
        if action is None:
            raise IllegalMove(f"{brief(text)} is not a player's move in this game")
        return action

    def _supplies(self, hook: str) -> bool:
        return hook in self._engine.supplied

    @classmethod
    def _has_drawing(cls) -> bool:
        return cls.to_svg is not Game.to_svg

    def _require_drawing(self, purpose: str) -> None:
        if not self._has_drawing():
            raise ValueError(f"{purpose} needs a drawing, and {self.name} has none: give it a to_svg(state) method")

    def _require_greedy(self) -> None:
        if not self._supplies("worths"):
            raise ValueError(f"greedy play needs a `worths` kernel, and {self.name} has none")

    def _adopt(self, spec: Setup) -> None:
        assert spec.rules is not None
        self.num_actions = len(spec.action_names)
        self._observation_size = sum(math.prod(shape) for shape in spec.observation.values())
        self._feature_count = spec.feature_count or self._observation_size
        self._input_count = spec.input_count or self._observation_size + 1
        self._rulebook = spec.rules
        self._engine = _make_engine(self.name, tuple(self.kernels), self._rulebook.dtype, spec.start.dtype)
        self._actions = {tidy(name): action for action, name in enumerate(spec.action_names)}
        self._move_names = dict(enumerate(spec.action_names))
        self._outcomes = [{tidy(name): outcome for outcome, name in enumerate(names)} for names in spec.outcome_names]
        for pile, names in enumerate(spec.outcome_names):
            self._move_names.update(enumerate(names, MAX_ACTIONS + pile * MAX_OUTCOMES))

    def _arguments(self) -> dict[str, Any]:
        """Keywords that make this game again, with no need of its component file."""
        arguments = {key: value for key, value in self.options.items() if key in self._option_types()}
        if self._component_set and not self._component_set.is_standard:
            arguments["components"] = self._component_set.data
        return arguments

    def _identity(self) -> tuple[Any, ...]:
        return (self.name, *self.options.values(), self._component_set and self._component_set.sha256)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Game) and self._identity() == other._identity())

    def __hash__(self) -> int:
        return hash(tuple(part for part in self._identity() if isinstance(part, str | int | float)))

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._arguments()), ()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self  # A game never changes.

    def __repr__(self) -> str:
        shown = self._arguments()
        if self._component_set and "components" in shown:
            shown["components"] = f"{self._component_set.name} ({self._component_set.sha256[:8]})"
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in shown.items())})"


@functools.cache
def _make_engine(name: str, kernels: tuple[Callable[..., Any], ...], *records: np.dtype[Any]) -> Engine:
    return Engine(f"{name} {records}", {function.__name__: function for function in kernels})

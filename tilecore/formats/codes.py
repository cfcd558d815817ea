"""The codes by which people name tiles and pieces, and the kinds of a component set that they stand for."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tilecore.checks import brief
from tilecore.jit import Array


class Turned(NamedTuple):
    kind: int
    turns: int


class Codes:
    """Several kinds may have one code. `CODE:K` then means kind K, and the bare code any of them that is left.

    Args:
        noun: what one of them is called.
        codes: for each kind, its code after each number of turns that it allows.
        counts: how many of each kind the set has.
        fold: gives the same text for all spellings of a code.
    """

    def __init__(
        self, noun: str, codes: Sequence[Sequence[str]], counts: Sequence[int], fold: Callable[[str], str] = str.lower
    ) -> None:
        self._noun, self._codes, self._counts, self._fold = noun, codes, counts, fold
        self._meanings: defaultdict[str, list[Turned]] = defaultdict(list)
        for kind, turned in enumerate(codes):
            for turns, code in enumerate(turned if counts[kind] else ()):
                self._meanings[fold(code)].append(Turned(kind, turns))
        self._shared = {kind for meanings in self._meanings.values() if meanings[1:] for kind, _ in meanings}

    def of(self, kind: int, turns: int = 0) -> str:
        return self._codes[kind][turns] + (f":{kind}" if kind in self._shared else "")

    def of_all(self, counts: Array) -> list[str] | None:
        """A code for each of so many of each kind, or None if there are none."""
        return [self.of(kind) for kind in counts.nonzero()[0].tolist() for _ in range(counts[kind])] or None

    def take(self, typed: Mapping[str, str], left: Array) -> dict[str, Turned]:
        """What is at each place that has a code. It is taken from `left`, the count of each kind."""
        found: dict[str, Turned] = {}
        for place in sorted(filter(typed.get, typed), key=lambda place: ":" not in typed[place]):
            meanings = self._look_up(place, typed[place])
            if not (available := [meaning for meaning in meanings if left[meaning.kind]]):
                count = sum(self._counts[kind] for kind, _ in meanings)
                others = [other for other in found if found[other].kind in dict(meanings)]
                where = f" ({'; '.join(others[:4])}{'; ...' * (len(others) > 4)})" if others else ""
                raise ValueError(f"{place}: {typed[place]} is one too many: the set has {count}{where}")
            found[place] = min(available, key=lambda meaning: meaning.turns)
            left[found[place].kind] -= 1
        return found

    def _look_up(self, place: str, typed: str) -> list[Turned]:
        code, has_kind, kind = typed.partition(":")
        if not (meanings := self._meanings.get(self._fold(code))):
            known = {self._codes[kind][turns] for each in self._meanings.values() for kind, turns in each}
            lower = {each.lower(): each for each in sorted(known)}
            nearest = difflib.get_close_matches(code[:100].lower(), lower, n=1)
            hint = f"; did you mean {lower[nearest[0]]!r}?" if nearest else ""
            raise ValueError(f"{place}: the set has no {self._noun} {brief(code)}{hint}")
        if has_kind and not (chosen := [meaning for meaning in meanings if str(meaning.kind) == kind]):
            kinds = " or ".join(str(meaning.kind) for meaning in meanings)
            raise ValueError(f"{place}: {brief(typed)}: that {self._noun} is kind {kinds}")
        return chosen if has_kind else meanings

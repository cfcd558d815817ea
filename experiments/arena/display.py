"""A tournament on the terminal. Whatever a user or a bot wrote is shown as `Text`, so it is never markup."""

import contextlib
from collections.abc import Callable, Iterator

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from experiments.arena import notes
from experiments.arena.results import Results
from experiments.arena.tally import Tally
from experiments.shell.terminal import printable
from experiments.stats.intervals import Estimate
from experiments.stats.sprt import BOUND

_WIDTH_OF_A_LOG = 1000


def _text(words: str) -> Text:
    return Text(printable(words))


def notify(words: str) -> None:
    Console(stderr=True).print(_text(words), soft_wrap=True)


@contextlib.contextmanager
def progress(tally: Tally, total: int, *, quiet: bool) -> Iterator[Callable[[], None]]:
    """Show a bar, and give the function that brings it up to date."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True, quiet=quiet), disable=quiet, refresh_per_second=4) as bar:
        task = bar.add_task("Games", total=total, completed=tally.games)

        def update() -> None:
            label = f"LLR {tally.sprt.llr:+.2f} of ±{BOUND:.2f}" if tally.sprt else "Games"
            bar.update(task, completed=tally.games, description=label)

        yield update


def _percent(share: Estimate) -> str:
    return f"{share.value:.1%} ({100 * share.low:.1f}-{100 * share.high:.1f})"


def _table(title: str, first: str, *others: str) -> Table:
    columns = [Column(Text(name), justify="right", overflow="fold") for name in others]
    first_column = Column(first, overflow="fold")
    return Table(first_column, *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)


def _standings(results: Results, labels: dict[str, str]) -> Table:
    played = "seats" if notes.shares_seats(results) else "games"
    table = _table("Standings", "bot", played, "win share", "score", "Elo", "forfeits", "ms/move")
    for row in results.standings:
        interval = "anchor" if row.bot == results.anchor else f"{row.elo.low:+z.0f}, {row.elo.high:+z.0f}"
        table.add_row(
            _text(labels[row.bot]),
            f"{row.games:,}",
            _percent(row.win_share),
            notes.mean_score(row.mean_score),
            f"{row.elo.value:+z.0f} ({interval})",
            f"{row.forfeits:,}",
            "" if row.move_seconds is None else f"{1000 * row.move_seconds:,.2f}",
        )
    return table


def _head_to_head(results: Results, labels: dict[str, str]) -> Table:
    table = _table("Head to head: row above column", "bot", *(f"vs {place + 1}" for place in range(len(labels))))
    for name, label in labels.items():
        shares = (results.head_to_head.get((name, rival)) for rival in labels)
        table.add_row(_text(label), *(_percent(share) if share else "" for share in shares))
    return table


def _seats(results: Results) -> Table:
    table = _table("Seat advantage", "seat", "win share", "advantage", "score")
    for number, seat in enumerate(results.seats):
        advantage = f"{seat.advantage.value:+z.1%}"
        table.add_row(str(number), _percent(seat.win_share), advantage, notes.mean_score(seat.mean_score))
    return table


def _say(console: Console, *lines: str) -> None:
    for line in lines:
        console.print(_text(line), soft_wrap=True)


def show(results: Results) -> None:
    console = Console()
    if not (console.is_terminal or console.is_jupyter):
        console.width = _WIDTH_OF_A_LOG
    _say(console, f"{notes.extent(results)}, with 95% intervals.", "")
    labels = {row.bot: f"{place} {row.bot}" for place, row in enumerate(results.standings, 1)}
    unbounded = console.options.update_width(_WIDTH_OF_A_LOG)
    tables = _head_to_head(results, labels), _standings(results, labels)
    if any(console.measure(table, options=unbounded).maximum > console.width for table in tables):
        # The names would be broken across lines, so they are listed once and the tables give their numbers.
        _say(console, *labels.values(), "")
        labels = {name: str(place) for place, name in enumerate(labels, 1)}
    console.print(_head_to_head(results, labels), _standings(results, labels))
    _say(console, *notes.on_ratings(results), "")
    console.print(_seats(results))
    _say(console, *notes.warnings(results), f"Results are in {results.folder}")

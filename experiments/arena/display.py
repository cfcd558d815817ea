"""A tournament on the terminal. Whatever a user or a bot wrote is shown as `Text`, so it is never markup."""

import contextlib
from collections.abc import Callable, Iterator

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from experiments.arena.results import Results
from experiments.arena.shares import Estimate
from experiments.arena.sprt import BOUND, Sprt
from experiments.arena.tally import Tally
from experiments.terminal import printable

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
    return f"{share.value:.1%} ({100 * share.low:.1f}–{100 * share.high:.1f})"


def _table(title: str, first: str, *others: str) -> Table:
    columns = [Column(Text(name), justify="right", overflow="fold") for name in others]
    first_column = Column(first, overflow="fold")
    return Table(first_column, *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)


def _standings(results: Results) -> Table:
    title = f"Standings after {results.games:,} games in {results.deals:,} deals, with 95% intervals"
    table = _table(title, "bot", "games", "win share", "score", "Elo", "forfeits", "ms/move")
    for row in results.standings:
        interval = "anchor" if row.bot == results.anchor else f"{row.elo.low:+z.0f}, {row.elo.high:+z.0f}"
        table.add_row(
            _text(row.bot),
            f"{row.games:,}",
            _percent(row.win_share),
            f"{row.mean_score:z.1f}",
            f"{row.elo.value:+z.0f} ({interval})",
            f"{row.forfeits:,}",
            "" if row.move_seconds is None else f"{1000 * row.move_seconds:,.2f}",
        )
    return table


def _head_to_head(results: Results) -> Table:
    names = [row.bot for row in results.standings]
    table = _table("Head to head: row above column", "bot", *(f"vs {place + 1}" for place in range(len(names))))
    for place, name in enumerate(names, 1):
        shares = (results.head_to_head.get((name, rival)) for rival in names)
        table.add_row(_text(f"{place} {name}"), *(_percent(share) if share else "" for share in shares))
    return table


def _seats(results: Results) -> Table:
    table = _table("Seat advantage", "seat", "win share", "advantage", "score")
    for number, seat in enumerate(results.seats):
        table.add_row(str(number), _percent(seat.win_share), f"{seat.advantage.value:+z.1%}", f"{seat.mean_score:z.1f}")
    return table


def _verdict(sprt: Sprt, first: str, second: str) -> str:
    lead = f"the lead of {first} over {second} is"
    finding = {
        "H1": f"H1 accepted: {lead} {sprt.elo1:g} Elo or more, rather than {sprt.elo0:g}",
        "H0": f"H0 accepted: {lead} {sprt.elo0:g} Elo or less, rather than {sprt.elo1:g}",
        None: "undecided: --resume with more --games goes on",
    }[sprt.accepted]
    return f"SPRT {finding} (LLR {sprt.llr:+.2f}, bounds ±{BOUND:.2f})."


def show(results: Results) -> None:
    console = Console()
    if not (console.is_terminal or console.is_jupyter):
        console.width = _WIDTH_OF_A_LOG
    console.print(_standings(results), _head_to_head(results), _seats(results))
    notes = [f"The first forfeit of {row.bot}: {row.first_fault}" for row in results.standings if row.first_fault]
    if results.sprt:
        notes.append(_verdict(results.sprt, *results.config["bots"]))
    for note in (*notes, f"Results are in {results.folder}"):
        console.print(_text(note), soft_wrap=True)

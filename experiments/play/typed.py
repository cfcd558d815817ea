"""Playing by typed moves."""

import textwrap

from experiments.pages.positions import result, seated
from experiments.play.offers import moves_among, offers
from experiments.play.session import BotFailure, Session
from experiments.shell.terminal import ask, say, say_scores

_COMMANDS = "moves, hint, undo, save, new or quit"
_WIDTH = 100


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _list_moves(session: Session) -> None:
    if session.state.player != session.seat:
        print("You have no move now.")
        return
    moves = [
        move.name + f" ({move.note})" * (move.note not in ("", move.name))
        for move in moves_among(offers(session.state))
    ]
    unbroken = ", ".join(move.replace(" ", "\N{NO-BREAK SPACE}") for move in moves)
    print(textwrap.fill(f"Legal: {unbroken}", _WIDTH).replace("\N{NO-BREAK SPACE}", " "))


def _hint(session: Session) -> None:
    for move, win_chance in session.hints():
        say(f"{session.adviser.name} would play {move}" if win_chance is None else f"{move}: {win_chance:.0%} to win")


def _save(session: Session) -> None:
    session.save()
    say(session.notice)


def _let_bots_play(session: Session) -> None:
    try:
        while session.is_bots_turn:
            session.play_bot()
            seat, move = session.played[-1]
            say(f"Seat {seat}, {session.names[seat]}: {move}")
    except BotFailure as error:
        say(f"{error}. Press Enter to ask it again.")


def _show(session: Session) -> None:
    print(f"\n{session.state}\n")
    for event in session.events():
        say(event)
    if session.state.is_over:
        say_scores(session.state, session.names)
        say(result(session.state, seated(session.names)))
        say(session.notice)
    else:
        _list_moves(session)


def _obey(session: Session, typed: str) -> None:
    """Carry out one line. Case and spaces do not matter, so `Place B3R1` is `place b3 r1`."""
    word = _squeezed(typed)
    moves = {_squeezed(move): move for move in session.state.legal_moves()}
    reports = {"moves": _list_moves, "help": _list_moves, "?": _list_moves, "hint": _hint, "save": _save}
    changes = {"undo": Session.undo, "new": Session.new_game}
    if word in moves:
        session.play(moves[word])
    elif word in reports:
        reports[word](session)
        return
    elif word in changes:
        changes[word](session)
    elif word:
        session.play(typed)  # The engine says what is wrong with it.
    _let_bots_play(session)
    _show(session)


def play_typed(session: Session) -> None:
    print(f"You are seat {session.seat}. Type a move, or {_COMMANDS}.")
    _obey(session, "")
    while (typed := ask("undo, new or quit > " if session.state.is_over else "your move > ")) is not None:
        if _squeezed(typed) in ("q", "quit", "exit"):
            return
        try:
            _obey(session, typed)
        except ValueError as error:
            say(str(error))

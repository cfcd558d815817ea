"""Users' bots: whatever one does, the event goes on."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import is_running, pids

from experiments.arena.workers import children
from experiments.tournament import Settings, run
from tilecore import read_records


@pytest.fixture(autouse=True)
def beside_the_bots(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "data" / "arena" / "unruly.py", tmp_path)
    monkeypatch.chdir(tmp_path)


def play(deed, out="out", **settings):
    bots = (f"unruly.py:Unruly:deed={deed},pids=pids", "random")
    results = run(Settings("maori", bots, out=out, **{"games": 2, "workers": 1, "quiet": True, **settings}))
    return results.standing(bots[0]), list(read_records(Path(out, "games.jsonl")))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("deed", "reason", "starts"),
    [
        ("crash", "raised KeyError (unruly.py, line", 1),
        ("leave", "raised SystemExit", 1),
        ("cheat", "illegal move: cannot play 'win at once'", 1),
        ("vanish", "exited with status 7", 2),
        ("hang", "timed out after 1 seconds", 2),
    ],
)
def test_a_bot_that_fails_forfeits_that_game_only(deed, reason, starts):
    standing, (failed, played) = play(deed, move_seconds=1, quiet=False)
    assert failed.forfeit.seat == 0
    assert reason in failed.forfeit.reason == standing.first_fault
    assert failed.winners == [1]
    assert failed.check().player == 0
    assert played.check().is_over
    assert standing.forfeits == 1
    assert len(pids()) == starts
    assert not any(map(is_running, pids()))


def test_printing_meddling_and_compiling_do_no_harm_and_games_repeat(capfd):
    plays = [play(deed, out=deed, move_seconds=1)[1] for deed in ("nothing", "fidget")]
    assert all(record.check().is_over for records in plays for record in records)
    assert len({str([record.moves for record in records]) for records in plays}) == 1
    assert "chatter" not in str(capfd.readouterr())


def test_a_bot_that_cannot_start_is_refused_before_anything_is_written(monkeypatch):
    with pytest.raises(ValueError, match="failed at start-up: .*RuntimeError: no weights"):
        play("not_start")
    monkeypatch.setattr(children, "START_SECONDS", 0.5)
    with pytest.raises(ValueError, match="failed at start-up: timed out after 0.5 seconds"):
        play("start_slowly")
    assert not Path("out").exists()


def test_an_event_is_not_resumed_with_a_changed_bot():
    play("nothing")
    Path("unruly.py").write_text("# Improved.\n" + Path("unruly.py").read_text())
    with pytest.raises(ValueError, match="a bot's file has changed"):
        play("nothing", resume=True, games=4)


def test_a_bot_that_iterates_over_a_set_plays_the_same_games_under_any_hash_seed(monkeypatch):
    Path("sets.py").write_text("class Bot:\n  def act(self, state): return next(iter(set(state.legal_moves())))")
    for out in ("0", "6640"):  # Dask sets the second in its workers.
        monkeypatch.setenv("PYTHONHASHSEED", out)
        run(Settings("maori", ("sets.py:Bot", "random"), out=out, games=2, workers=1, quiet=True))
    assert Path("0/games.jsonl").read_bytes() == Path("6640/games.jsonl").read_bytes()


@pytest.mark.parametrize(
    "number", [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGKILL")], ids=repr
)
@pytest.mark.slow
def test_a_bots_subprocess_ends_with_the_tournament(number):
    arguments = ["maori", "unruly:Unruly:deed=employ", "random", "--move-seconds", "999", "--workers", "1", "--quiet"]
    with subprocess.Popen([sys.executable, "-m", "experiments.tournament", *arguments]) as event:
        try:
            wait_until(lambda: Path("helper").exists() and Path("helper").read_text())
            helper = psutil.Process(int(Path("helper").read_text()))
            os.kill(event.pid, number)
            try:
                wait_until(lambda: not is_running(helper.pid), 20)
            except AssertionError:
                helper.kill()
                raise
        finally:
            event.kill()


def test_a_killed_worker_is_replaced_and_a_hung_bot_ends_with_its_parent():
    arguments = ["maori", "unruly:Unruly:deed=hang,pids=pids", "random", "--move-seconds", "999", "--workers", "2"]
    with subprocess.Popen([sys.executable, "-m", "experiments.tournament", *arguments, "--quiet"]) as event:
        try:
            wait_until(lambda: len(pids()) == 3)  # The rehearsal, and one for each worker.
            psutil.Process(pids()[-1]).parent().kill()
            wait_until(lambda: len(pids()) == 4)
            family = [process.pid for process in psutil.Process(event.pid).children(recursive=True)]
        finally:
            event.kill()
    wait_until(lambda: not any(map(is_running, family + pids())))

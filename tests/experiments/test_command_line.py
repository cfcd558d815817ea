"""What all the commands share: a user's game's options, errors, and output."""

import argparse
import io
import json
import sys
from pathlib import Path
from typing import Literal

import pytest
from support import DATA

import agents
from benchmarks.connect_four import ConnectFour
from experiments import cli, replay, tournament, train
from experiments.games import make_game
from experiments.play import command as play
from tilecore.formats.commands import quoted

PEBBLES = (DATA / "pebbles.py").read_text()
OPTIONS = """
class Wide(Plain):
    shape: tuple[int, int] = (2, 3)
    misere: bool = True


class Parted(Plain):
    components: int = 1
"""


class Optioned(ConnectFour):
    stones: int = 7
    misere: bool = False
    mixed: tuple[int, float] = (1, 0.5)
    colours: tuple[Literal["red", "blue"], ...] = ("red",)
    label: str = "100%"
    debug: bool = False


GAME = f"{__name__}:Optioned"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, no_compile_notice):
    """Runs a command, and gives its exit status and errors."""
    monkeypatch.chdir(tmp_path)

    def run(module, line):
        monkeypatch.setattr(sys, "argv", ["command", *line.split()])
        try:
            cli.main("command", module.Settings, module.run)
        except SystemExit as stop:
            return stop.code, capsys.readouterr().err
        return 0, capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--games 2 GAME random random --stones 5", {"stones": 5}),
        ("--stones 5e0 GAME random random", {"stones": 5}),
        ("--quiet --misere GAME random --label a:b random", {"misere": True, "label": "a:b"}),
        ("--label a:b --mixed 2 2.5 GAME random random", {"label": "a:b", "mixed": (2, 2.5)}),
        ("--colours blue red --debug GAME random random", {"colours": ("blue", "red"), "debug": True}),
    ],
)
def test_a_games_options_parse_wherever_its_name_stands(line, options):
    settings = cli.parse("", tournament.Settings, line.replace("GAME", GAME).split())
    assert (settings.game, settings.bots, settings.options) == (GAME, ("random", "random"), options)


def test_a_bool_option_passes_no_metavar_which_python_3_14_refuses(monkeypatch):
    class Strict(argparse.BooleanOptionalAction):
        def __init__(self, option_strings, dest, default=None, required=False, help=None):
            super().__init__(option_strings, dest, default=default, required=required, help=help)

    monkeypatch.setattr(argparse, "BooleanOptionalAction", Strict)
    assert cli.parse("", train.Settings, [GAME, "--no-misere"]).options == {"misere": False}


@pytest.mark.slow
def test_tuples_and_bools_survive_a_runs_files(command):
    Path("wide.py").write_text(PEBBLES + OPTIONS)
    flags = "--shape 4 5 --no-misere"
    tiny = "--steps 32 --num-envs 4 --rollout-steps 8 --eval-games 2 --out run"
    assert command(train, f"wide.py:Wide {flags} {tiny}")[0] == 0
    assert flags in json.loads(Path("run/config.json").read_text())["started_with"]
    agents.make("run").check(make_game("wide.py:Wide", {"shape": (4, 5), "misere": False}))
    assert command(train, "wide.py:Wide --out run --resume --shape 4 5")[0] == 0
    assert command(train, "wide.py:Wide --out run --resume --steps 64")[0] == 0
    assert command(train, "wide.py:Wide --out run --resume --misere")[0] == 2


@pytest.mark.slow
def test_an_option_named_components_need_not_be_a_file(command):
    Path("wide.py").write_text(PEBBLES + OPTIONS)
    line = "wide.py:Parted random random --games 2 --workers 1 --out match"
    assert command(tournament, f"{line} --components 3")[0] == 0
    assert tournament.read_results("match").config["rules"]["components"] == 3
    assert "it has rules" in command(tournament, f"{line} --resume")[1]
    assert (
        command(train, "wide.py:Parted --components 3 --steps 8 --num-envs 2 --rollout-steps 4 --eval-games 2")[0] == 0
    )


@pytest.mark.parametrize("bug", ["int('seven')", "{}['key']", "open('absent')", "np.zeros(2).reshape(3)"])
@pytest.mark.parametrize(("module", "rest"), [(tournament, "random random"), (train, ""), (play, "--terminal")])
def test_a_bug_in_a_users_code_is_one_line_with_its_place(command, bug, module, rest):
    source = PEBBLES.replace("def setup(self):", f"def setup(self):\n        {bug}")
    Path("buggy.py").write_text(source)
    status, err = command(module, f"buggy.py:Plain {rest}")
    assert status == 2 and err.count("\n") == 1
    assert f"buggy.py, line {source.splitlines().index(f'        {bug}') + 1}" in err


@pytest.mark.parametrize("module", [train, tournament, play, replay])
def test_debug_shows_the_traceback_of_a_mistake_too(command, module):
    line = "moari" + " random random" * (module is tournament)
    assert "Traceback" not in (err := command(module, line)[1]) and "line" not in err
    status, debugging = command(module, f"--debug {line}")
    assert status == 2 and "Traceback" in debugging and debugging.endswith(err)


@pytest.mark.parametrize("encoding", ["ascii", "cp932"])
def test_output_in_any_encoding_never_fails(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), encoding))
    game = f"{DATA / 'pebbles.py'}:Plain"
    tournament.run(tournament.Settings(game, ("random", "random"), games=2, workers=1, out=tmp_path / "māori"))
    train.run(train.Settings(game, steps=8, num_envs=2, rollout_steps=4, eval_games=2, out=tmp_path / "ā"))
    output.seek(0)
    assert "Standings" in (printed := output.read()) and "agents.make" in printed


@pytest.mark.parametrize(
    ("platform", "line"),
    [("linux", r"--out 'runs\a' 'my run' 'a&b'"), ("win32", r'--out runs\a "my run" "a&b"')],
)
def test_a_hint_is_quoted_for_the_platforms_shell(monkeypatch, platform, line):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        words = quoted("--out", r"runs\a", "my run", "a&b")
    assert words == line


@pytest.mark.parametrize(("module", "rest"), [(tournament, "random random"), (train, ""), (play, "--terminal")])
def test_a_users_game_is_checked_before_a_command_starts(command, module, rest):
    Path("short.py").write_text(PEBBLES.replace("max_margin=1", "max_margin=1, max_moves=2"))
    status, err = command(module, f"short.py:Plain {rest}")
    assert status == 2 and "max_moves" in err and "This shows" in err and err.count("\n") == 1
    assert not Path("runs").exists()

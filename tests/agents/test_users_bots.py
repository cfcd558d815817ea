"""Users' own bots in this process: their specs, their optional methods, and the modules beside them."""

import sys
from pathlib import Path

import pytest
from support import DATA, ROOT, decisions

import agents
from experiments.tournament import Settings, run
from maori_env import Maori
from tilecore import read_records
from tilecore.loading import neighbours

SHIPPED = ROOT / "maori_env" / "weights"
ECHO = """
class Mine:
    def __init__(self, **options):
        self.options = options
    def act(self, state):
        return state.legal_moves()[0]
"""
IMPORTS = {
    "eager": "import taste\nclass Bot:\n  def act(self, state): return state.legal_moves()[taste.PICK]",
    "lazy": "class Bot:\n  def act(self, state):\n    from taste import PICK\n    return state.legal_moves()[PICK]",
    "indirect": "import middle\nclass Bot:\n  def act(self, state): return state.legal_moves()[middle.pick()]",
    "package": "from lib.taste import PICK\nclass Bot:\n  def act(self, state): return state.legal_moves()[PICK]",
    "by name": "import importlib\nclass Bot:\n"
    "  def act(self, state): return state.legal_moves()[importlib.import_module('taste').PICK]",
}


@pytest.fixture(autouse=True)
def in_a_clean_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(neighbours, "_reserved", {})
    yield
    for name in ("taste", "middle", "lib", "lib.taste", "echo", "bot"):
        sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def state():
    return decisions(Maori(), 0)[0]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def bot_with(methods, base="object"):
    write("mine.py", f"import agents, numpy\n{ECHO.replace('Mine', f'Mine({base})')}    {methods}")
    return agents.make("mine.py:Mine")


def version(folder, pick, imports="eager"):
    write(f"{folder}/bot.py", IMPORTS[imports])
    write(f"{folder}/middle.py", "def pick():\n  import taste\n  return taste.PICK")
    for name in ("taste.py", "lib/taste.py"):
        write(f"{folder}/{name}", f"PICK = {pick}")
    return f"{folder}/bot.py:Bot"


@pytest.mark.parametrize("source", ["echo", "echo.py", "lr=0.1/echo.py", "{here}/echo.py"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"device": "cuda:0"},
        {"device": "cuda:first", "depth": "2"},
        {"depth": "2", "path": r"C:\w\a.zip"},
        {"network": "nets.py:Net"},
        {"network": "nets.py:Net:width=256"},
        {"address": "tcp://127.0.0.1:80/?a=b"},
    ],
    ids=str,
)
def test_a_value_keeps_its_colons(source, options, tmp_path):
    write("echo.py", ECHO)
    write("lr=0.1/echo.py", ECHO)
    text = ",".join(f"{key}={value}" for key, value in options.items())
    assert agents.make(f"{source.format(here=tmp_path)}:Mine{':' * bool(text)}{text}").options == options


@pytest.mark.skipif(sys.platform == "win32", reason="no name can hold a colon there")
@pytest.mark.parametrize("folder", [r"C:\runs\lr=0.1", "12:30", "a:b=c"])
def test_a_path_may_hold_colons_too(folder, state):
    write(f"{folder}/echo.py", ECHO)
    Path(folder, "agent.safetensors").write_bytes((SHIPPED / "champion.safetensors").read_bytes())
    assert agents.make(f"{folder}/echo.py:Mine").options == {}
    assert agents.make(f"{folder}/echo.py:Mine:device=cuda:0").options == {"device": "cuda:0"}
    for spec in (folder, f"{folder}:sims=0"):
        agents.make(spec).check(state.game)
    with pytest.raises(ValueError, match="no option 'network' .= 'nets.py:Net'"):
        agents.make(f"{folder}:network=nets.py:Net")


@pytest.mark.parametrize("spec", [Path("ppo"), Path("./ppo"), "./ppo"], ids=repr)
def test_a_path_never_means_a_built_in_bot(spec):
    with pytest.raises(ValueError, match="no checkpoint at ppo|not a built-in bot, a file"):
        agents.make(spec)
    Path("ppo").mkdir()
    Path("ppo/agent.safetensors").write_bytes((ROOT / "piecemaker_env/weights/ppo.safetensors").read_bytes())
    with pytest.raises(ValueError, match="trained for game='piecemaker'"):
        agents.make(spec).check(Maori())


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("model.zip", "Stable-Baselines3.*sb3:model.zip"),
        ("./bot.js", "a program.*exec:node bot.js"),
        ("NET.PT", "model.*write a small class"),
        ("bot", "not a .safetensors.*write a small class"),
    ],
)
def test_another_kind_of_file_is_told_how_to_enter(name, kind):
    write(name, "something else")
    with pytest.raises(ValueError, match=kind) as refusal:
        run(Settings("maori", (name, "greedy")))
    assert "damaged" not in str(refusal.value)


def test_a_checkpoint_may_have_any_name():
    Path("model.zip").write_bytes((SHIPPED / "ppo.safetensors").read_bytes())
    agents.make("model.zip").check(Maori())


@pytest.mark.parametrize("wrap", ["numpy.array({})", "__import__('torch').tensor({})"])
def test_an_action_may_be_an_array_or_a_tensor(wrap, state):
    pytest.importorskip("torch")
    bot = bot_with(f"def act(self, state): return {wrap.format('state.legal_actions()[1]')}")
    assert bot.act_batch([state]) == [bot.act(state)] == [state.legal_actions()[1]]


def test_a_bots_own_analysis_is_used_and_completed(state):
    bot = bot_with(
        "def analyse(self, s): return {s.legal_moves()[1]: (3, numpy.array(7)), s.legal_actions()[2]: (1, -1)}"
    )
    analysis = bot.analyse(state)
    assert list(analysis) == state.legal_actions().tolist()
    assert list(analysis.values())[:3] == [(0, 0), (0.75, 7), (0.25, -1)]


@pytest.mark.parametrize("given", ["None", "{}", "{'fly': (1, 0)}", "{s.legal_moves()[0]: (-1, 0)}", "{0: 1}"])
def test_a_bad_analysis_is_named(given, state):
    with pytest.raises(ValueError, match="Mine.analyse must return"):
        bot_with(f"def analyse(self, s): return {given}").analyse(state)


@pytest.mark.parametrize(
    ("methods", "base"),
    [("", "agents.Agent"), ("check = analyse = 3", "object"), ("check = analyse = lambda self, a, b: 0", "object")],
)
def test_what_merely_shares_a_methods_name_is_left_alone(methods, base, state):
    assert bot_with(methods, base).analyse(state)[state.legal_actions()[0]].weight == 1


def test_a_bots_own_check_refuses_a_game_here_and_in_a_tournament(state):
    bot = bot_with("def check(self, game): raise ValueError(f'{game.players} are too few')")
    event = Settings("maori", ("mine.py:Mine", "greedy"), out="out", games=2, workers=1)
    for use in (lambda: bot.check(state.game), lambda: bot.act(state), lambda: run(event)):
        with pytest.raises(ValueError, match="2 are too few"):
            use()
    assert not Path("out").exists()


@pytest.mark.parametrize("imports", IMPORTS)
def test_a_bot_never_gets_anothers_module(imports, state):
    first = agents.make(version("v1", 0, imports))
    with pytest.raises(ValueError, match="imports .*v2.*already uses .*v1"):
        agents.make(version("v2", 1, imports))
    assert first.act(state) == state.legal_actions()[0]


def test_a_bot_named_by_its_module_or_a_game_never_gets_anothers_module():
    agents.make(version("v1", 0))
    version(".", 1)
    write("game.py", "import taste\n" + (DATA / "arena" / "dice.py").read_text())
    for use in (lambda: agents.make("bot:Bot"), lambda: run(Settings("game.py:Dice", ("random", "random")))):
        with pytest.raises(ValueError, match="already uses .*v1"):
            use()


def test_a_bot_gets_its_own_module_before_one_in_the_working_folder_and_copies_are_shared(state):
    version(".", 0)
    for folder in ("v1", "copy"):
        assert agents.make(version(folder, 1, "lazy")).act(state) == state.legal_actions()[1]


def test_in_a_tournament_each_has_its_own_whatever_was_loaded_before():
    specs = version("v1", 0, "lazy"), version("v2", -1, "lazy")
    agents.make(specs[0])
    run(Settings("maori", specs, out="out", games=2, workers=1, quiet=True))
    for record in read_records("out/games.jsonl"):
        state = Maori().new()
        for move in record.moves:
            if state.player >= 0:
                assert move == state.legal_moves()[-specs.index(record.bots[state.player])]
            state.play(move)
        assert state.is_over

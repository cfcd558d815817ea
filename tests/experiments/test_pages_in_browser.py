"""The pages in headless Chromium: whole games by clicking, replays and reports."""

import contextlib
import dataclasses
import random
import shutil
import threading
from pathlib import Path

import pytest

from experiments import replay, tournament
from experiments.play.command import Settings, start_session
from experiments.play.server import listen
from experiments.reports import write_tournament_report
from tilecore import read_records
from tilecore.formats.records import Forfeit

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
expect = playwright.expect

DATA = Path(__file__).parents[1] / "data"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = "gpu quic background-networking component-update sync"
MARKUP = "</script><img src=x onerror=alert(1)><!--"
PATIENCE_MS = 120_000  # The first request may compile.
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="the browser tests need chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=[f"--disable-{flag}" for flag in FLAGS.split()])


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    """A page that must raise no error, and fetch nothing from elsewhere."""
    monkeypatch.chdir(tmp_path)
    page, faults = browser.new_page(viewport={"width": 1200, "height": 700}, reduced_motion="reduce"), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


@contextlib.contextmanager
def playing(page, game, against="greedy", seat=0, **options):
    session = start_session(Settings(game, (against,), seed=3, seat=seat, options=options))
    server = listen(session, 0)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        page.goto(f"http://127.0.0.1:{server.port}/")
        settle(page)
        yield session
    finally:
        server.shutdown()
        thread.join()


def settle(page):
    page.wait_for_function("() => document.querySelector('.game[aria-busy=false]:not([data-turn=bot])')")


def click(page, selector):
    """A real click on the middle of the element, so that anything lying over it would get it instead."""
    middle = """(selector) => {
        const box = document.querySelector(selector).getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];
    }"""
    page.mouse.click(*page.evaluate(middle, selector))


def click_move(page, session, move):
    for step in session.game.choices(session.state):
        if move in [choice.name for choice in step.then] and not page.query_selector(f'.move[data-name="{move}"]'):
            click(page, f'.step[data-name="{step.name}"]')
    count = len(session.played)
    click(page, f'.move[data-name="{move}"]')
    settle(page)
    assert session.played[count] == (session.seat, move)


def totals(page):
    return [int(total) for total in page.locator(".total").all_text_contents()]


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("maori", {}),
        ("maori", {"seat": 1, "variant": "advanced", "discard": "board", "components": DATA / "maori-small.toml"}),
        ("piecemaker", {}),
        (f"{DATA / 'pebbles.py'}:Plain", {"against": "random"}),
        (f"{DATA / 'pebbles.py'}:Drawn", {"against": "random"}),
    ],
    ids=["maori", "maori advanced", "piecemaker", "no drawing", "own drawing"],
)
def test_a_whole_game_by_clicking_is_saved_with_the_score_shown(page, game, options):
    rng = random.Random(0)
    with playing(page, game, **options) as session:
        while not session.state.is_over:
            # Random moves reach the rare kinds of choice, but would drag out a game on a full board.
            is_small = "components" in options
            click_move(page, session, rng.choice(session.state.legal_moves()) if is_small else session.hints()[0][0])
        expect(page.locator("#status")).to_contain_text("Won by")
        expect(page.locator("#help")).to_contain_text("Saved as game 1")
        with page.expect_download() as download:
            page.click("#save")
        (downloaded,), (saved,) = read_records(download.value.path()), read_records("runs/played.jsonl")
    assert downloaded == saved and saved.check().scores() == totals(page)
    parts = [int(points) for points in page.locator(".parts b").all_text_contents()]
    assert sum(parts) == sum(saved.scores) or "pebbles" in game


def test_preview_turn_hint_reload_and_undo(page):
    with playing(page, "piecemaker") as session:
        page.dblclick('[data-name="take 1"]')
        settle(page)
        assert session.played == [(0, "take 1")]
        page.hover('[data-name^="place c3"]')
        expect(page.locator("#move-preview rect").first).to_be_visible()
        unturned = page.inner_html("#step-preview")
        page.keyboard.press("r")
        assert page.inner_html("#step-preview") != unturned and page.query_selector('[data-name="place a1 r1"]')
        page.click("#hint")
        page.click("#hints button")
        settle(page)
        moves = page.locator(".moves li").all_text_contents()
        assert len(moves) == len(session.played) > 2
        page.reload()
        expect(page.locator(".moves li")).to_have_text(moves)
        page.click("#undo")
        expect(page.locator(".moves li")).to_have_text(["seat 0 take 1"])


def test_a_page_that_is_behind_catches_up(page):
    with playing(page, "piecemaker") as session:
        page.request.post(page.url + "move", data={"revision": page.evaluate("() => view.revision"), "move": "take 2"})
        page.click('[data-name="take 1"]')
        expect(page.locator("#error")).to_contain_text("moved on")
        click_move(page, session, "hold")


def awkward_bot():
    Path("bots.py").write_text(
        "class Bot:\n    def __init__(self, note): pass\n    def act(self, state): return state.legal_moves()[0]\n"
    )
    return f"bots.py:Bot:note={MARKUP}"


def test_names_stay_text_while_playing(page):
    with playing(page, f"{DATA / 'pebbles.py'}:Plain", awkward_bot()):
        page.click("#hint")
        for part in ("#hints", ".scores"):
            expect(page.locator(part)).to_contain_text(MARKUP)
        expect(page.locator("pre")).to_have_text("<b>7</b> pebbles")
        assert not page.query_selector("img")


def test_a_replay_follows_the_keys_the_slider_and_the_list(page):
    session = start_session(Settings("maori", ("greedy",), seed=0))
    for _ in range(30):
        session.play_bot() if session.is_bots_turn else session.play(session.hints()[0][0])
    record = dataclasses.replace(session.record(), bots=[MARKUP, "b"], forfeit=Forfeit(session.state.player, MARKUP))
    Path("games.jsonl").write_text(record.to_json())
    replay.run(replay.Settings(Path("games.jsonl"), out=Path("game.html")))
    page.goto(Path("game.html").absolute().as_uri())
    states = list(record.states())

    def assert_shows(count):
        same = "(svg) => make('div', {innerHTML: svg}).innerHTML === document.querySelector('.picture').innerHTML"
        assert page.evaluate(same, states[count].to_svg()) and totals(page) == states[count].scores()

    page.keyboard.press("ArrowRight")
    assert_shows(17)
    page.fill("input", "40")
    page.keyboard.press("ArrowLeft")
    assert_shows(39)
    page.locator(".moves li").nth(29).click()
    assert_shows(30)
    page.keyboard.press("End")
    assert_shows(len(record.moves))
    expect(page.locator(".outcome")).to_contain_text(f"forfeited: {MARKUP}")
    expect(page.locator(".scores")).to_contain_text(MARKUP)
    assert not page.query_selector("img")


def test_a_tournament_report_keeps_names_as_text_and_its_replays_apart(page):
    bots = ("greedy", awkward_bot())
    results = tournament.run(tournament.Settings("piecemaker", bots, games=6, out="event", workers=1, quiet=True))
    page.goto(write_tournament_report(results).absolute().as_uri())
    assert page.locator("#ratings tbody th").all_text_contents() == list(bots) and not page.query_selector("img")
    first, second = page.locator(".count").all_text_contents()[:2]
    page.locator("summary").nth(1).click()
    page.keyboard.press("Home")
    assert page.locator(".count").all_text_contents()[:2] == [first, "0 /" + second.partition("/")[2]]


@pytest.fixture(scope="module")
def long_named_report(tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("event"), "experiments/december/checkpoints/agent.safetensors:sims=200"
    tournament.run(tournament.Settings("maori", ("greedy", "random"), games=4, out=folder, workers=1, quiet=True))
    for path in (folder / "config.json", folder / "games.jsonl"):
        path.write_text(path.read_text().replace('"random"', f'"{name}"'))
    return write_tournament_report(folder).as_uri()


def test_a_reports_keys_act_where_the_focus_is(page, long_named_report):
    page.goto(long_named_report)
    count = page.locator(".count").first
    at_end = count.text_content()
    page.keyboard.press("Home")
    assert count.text_content() == at_end
    page.locator(".picture").first.click()
    page.keyboard.press("Home")
    assert count.text_content().startswith("0 /")
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("End")
    page.wait_for_function("() => scrollY > 0")
    assert count.text_content().startswith("0 /")


@pytest.mark.parametrize("width", [390, 800, 1200])
def test_a_report_fits_its_window_and_keeps_words_whole(page, long_named_report, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(long_named_report)
    right = "(cells) => Math.max(...cells.map((cell) => cell.getBoundingClientRect().right))"
    assert page.eval_on_selector_all("#ratings td, .duels td", right) <= width
    broken_words = """(cells) => cells.flatMap((cell) => [...cell.childNodes]).flatMap((node) =>
        [...(node.data ?? "").matchAll(/[a-z]+/g)].filter((word) => {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            return range.getClientRects().length > 1;
        }).map(String))"""
    assert page.eval_on_selector_all("th, summary, .seat span", broken_words) == []

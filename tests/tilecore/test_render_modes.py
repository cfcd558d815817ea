"""The environments' pictures: arrays, windows and videos."""

import copy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from maori_env import Maori
from tilecore.drawing import svg
from tilecore.drawing.raster import rasterise
from tilecore.envs.single import Env
from tilecore.loading.classes import load_class

IDS = ["maori_env:Maori-v0", "piecemaker_env:PieceMaker-v0"]
PEBBLES = str(Path(__file__).parents[1] / "data" / "pebbles.py")


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def step(env):
    return env.step(int(env.unwrapped.action_masks().argmax()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
def test_check_env_passes_in_every_mode(env_id):
    env = gymnasium.make(env_id).unwrapped
    assert env.metadata["render_modes"] == ["ansi", "rgb_array", "human"]
    check_env(env)


@pytest.mark.parametrize("env_id", IDS)
def test_record_video_writes_the_frames(env_id, tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.wrappers.RecordVideo(gymnasium.make(env_id, render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(seed=0)
    for _ in range(3):
        step(env)
    last = np.array(rasterise(env.unwrapped.state.to_svg()))
    env.close()
    with VideoFileClip(next(tmp_path.glob("videos/*.mp4"))) as video:
        errors = [np.abs(frame.astype(int) - last).mean() for frame in video.iter_frames()]
    assert len(errors) == 4 and errors[-1] == min(errors) < 3


def test_a_batch_gives_a_frame_for_each_game():
    envs = gymnasium.make_vec(IDS[0], num_envs=2, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert first.dtype == np.uint8 and first.shape == second.shape and (first != second).any()


def test_text_shows_although_system_fonts_are_never_read():
    image = rasterise(svg.document(60, 20, "", svg.text(30, 10, "Seat 0")))
    assert (np.array(image) < 128).any(axis=2).sum() > 30


def test_the_window_shows_the_position_until_it_is_closed():
    import pygame

    env = gymnasium.make(IDS[0], render_mode="human")
    env.reset(seed=0)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert (shown == np.array(rasterise(env.unwrapped.state.to_svg()))).all()
    assert copy.deepcopy(env).unwrapped.state.moves == env.unwrapped.state.moves
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    step(env)
    step(env)
    assert not pygame.display.get_init()
    env.close()


def test_a_game_without_a_drawing_offers_text_alone():
    plain = load_class(PEBBLES, "Plain")
    assert Env(plain, opponent="random").metadata["render_modes"] == ["ansi"]
    with pytest.raises(ValueError, match="render_mode='rgb_array' needs a drawing"):
        Env(plain, render_mode="rgb_array", opponent="random").render()


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    assert Env(Maori).metadata["render_modes"] == ["ansi"]
    with pytest.raises(ImportError, match=r"\[render\]"):
        Env(Maori, render_mode="rgb_array").render()


def test_svg_replays_and_reports_load_no_heavy_library():
    program = (
        "import sys, maori_env, experiments.replay, experiments.reports; maori_env.Maori().new().to_svg();"
        "print(sys.modules.keys() & {'PIL', 'resvg_py', 'pygame', 'flask', 'torch'})"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"

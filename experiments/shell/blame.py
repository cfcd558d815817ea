"""Telling a user's code from ours and from libraries, and finding the line of it that failed."""

import traceback
from pathlib import Path

import agents
import tilecore
from experiments.games import BUILT_IN
from tilecore.loading.neighbours import is_installed

OUR_PACKAGES = {
    name.partition(".")[0]
    for name in (__name__, agents.__name__, tilecore.__name__, *(game.__module__ for game in BUILT_IN.values()))
}
_OUR_FOLDERS = {Path(__file__).resolve().parents[2] / package for package in OUR_PACKAGES}


def is_users(file: Path) -> bool:
    return not is_installed(file) and _OUR_FOLDERS.isdisjoint(file.resolve().parents)


def users_line(error: BaseException | None) -> traceback.FrameSummary | None:
    """The last line of the user's that ran before this error, or before the one that led to it."""
    if error is None:
        return None
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if (file := Path(frame.filename)).is_file() and is_users(file)]
    return theirs[-1] if theirs else users_line(error.__cause__ or error.__context__)

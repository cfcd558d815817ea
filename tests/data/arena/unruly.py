"""Users' bots, most of which misbehave."""

import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

from numba.core.compiler_lock import global_compiler_lock


class Unruly:
    """Plays at random. In a game as the first seat, it does the `deed`."""

    def __init__(self, deed="nothing", pids=None):
        self.deed = deed
        if pids:
            with Path(pids).open("a") as file:
                print(os.getpid(), file=file)
        if deed == "not_start":
            raise RuntimeError("no weights")
        if deed == "start_slowly":
            time.sleep(600)

    def act(self, state):
        answer = getattr(self, self.deed)(state) if state.player == 0 else None
        return random.choice(state.legal_moves()) if answer is None else answer

    def nothing(self, state):
        pass

    def crash(self, state):
        raise KeyError("[bold]oops[/nothing]")

    def leave(self, state):
        sys.exit(3)

    def vanish(self, state):
        os._exit(7)

    def hang(self, state):
        re.match("(a+)+b", "a" * 100)  # It never lets go of the interpreter's lock.

    def employ(self, state):
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path("helper").write_text(str(helper.pid))
        self.hang(state)

    def cheat(self, state):
        return "win at once"

    def fidget(self, state):
        self.babble(state)
        self.compile(state)
        return self.meddle(state)

    def babble(self, state):
        print("chatter" * 20_000)
        os.write(1, b"\x80\x04chatter")
        os.write(2, b"chatter")
        sys.stdin.read()

    def meddle(self, state):
        move = random.choice(state.legal_moves())
        state.play(move)
        state.position["player"] = 1
        return move

    def compile(self, state):
        if not hasattr(self, "has_compiled"):
            with global_compiler_lock:
                self.has_compiled = time.sleep(1.5)

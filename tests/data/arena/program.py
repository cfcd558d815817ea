"""A program that speaks the protocol, and does what its first argument says."""

import json
import os
import sys
import time
from pathlib import Path

deed, out = sys.argv[1], sys.stdout.buffer
with Path("pids").open("a") as pids:
    print(os.getpid(), file=pids)
if len(Path("pids").read_text().split()) > 1 and deed != "hang":
    deed = "play"  # So only the first game is lost.


def say(text, pipe=out):
    pipe.write(text.encode())
    pipe.flush()


def flood(text, pipe=out):
    while True:
        say(text * 5000, pipe)


if deed == "not_read":
    time.sleep(999)
for line in sys.stdin:
    request = json.loads(line)
    Path("request.json").write_text(json.dumps({**request, "arguments": sys.argv[2:]}))
    move = request["legal"][request["seed"] % len(request["legal"])]
    match deed:
        case "play":
            say(f"{move}\n")
        case "untidy":
            say("thinking\n" * 50_000, sys.stderr.buffer)
            say(f"\ufeff\r\n \t{move.upper().replace(' ', '  ')} \r\n\r\n")
        case "hang":
            time.sleep(999)
        case "no_line_break":
            say(move)
        case "crash":
            sys.exit("TypeError: no such thing\n    at bot.js:3\n\nNode.js v20")
        case "close":
            os.close(1)
        case "nonsense":
            say("win at once\n")
        case "binary":
            os.write(1, b"\xff\x00\x1b\n")
        case "twice":
            say(f"{move}\n{move}\n")
        case "flood":
            flood("x")
        case "flood_lines":
            flood(f"{move}\n")
        case "flood_blanks":
            flood("\n")
        case "flood_stderr":
            flood("x", sys.stderr.buffer)
        case "flood_stderr_lines":
            flood("a line\n", sys.stderr.buffer)

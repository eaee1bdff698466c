"""Talks to the submission on stdin and stdout, and writes its decision to the second argument."""

import sys
from pathlib import Path

GUESSES = 10


def play(secret):
    for _ in range(GUESSES):
        line = sys.stdin.buffer.readline(100).strip()
        if not line.isdigit():
            return "WRONG\nexpected a guess"
        if int(line) == secret:
            print("correct", flush=True)
            return "OK"
        print("higher" if secret > int(line) else "lower", flush=True)
    return f"WRONG\nnot found in {GUESSES} guesses"


decision = play(int(Path(sys.argv[1]).read_text()))
Path(sys.argv[2]).write_text(decision + "\n")

"""A short form of the training example."""

import re
import subprocess
import sys


def test_a_short_training_beats_fifo_and_fair_on_new_seeds(project):
    short = ["--generations=6", "--population=12", "--jobs=30", "--test-seeds=8"]
    printed = subprocess.check_output([sys.executable, project / "examples/train_policy.py", *short], text=True)
    seconds = {
        name: float(time) for name, time in re.findall(r"^(FIFO|FAIR|Trained)\D*([\d.]+) s", printed, re.MULTILINE)
    }
    assert seconds["Trained"] < min(seconds["FIFO"], seconds["FAIR"])

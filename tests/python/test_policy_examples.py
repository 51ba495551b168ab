"""The examples of docs/policies.md, and a short form of the training example."""

import doctest
import re
import subprocess
import sys

import stagesim


def test_the_examples_of_the_manual(project, in_project):
    # A blank line tells doctest where the output ends.
    text = (project / "docs/policies.md").read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(text, {}, "docs/policies.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed


def test_the_manual_lists_all_that_a_policy_sees(project):
    text = (project / "docs/policies.md").read_text()
    for view in (stagesim.StageView, stagesim.JobView, stagesim.PoolView, stagesim.ClusterView):
        row = next(line for line in text.splitlines() if line.startswith(f"| `{view.__name__}`"))
        for name in (name for name in vars(view) if not name.startswith("_")):
            is_for_oracles = getattr(view, name).__doc__.startswith("For an oracle")
            assert f".{name}`" in text if is_for_oracles else f"`{name}`" in row


def test_a_short_training_beats_fifo_and_fair_on_new_seeds(project):
    short = ["--generations=6", "--population=12", "--jobs=30", "--test-seeds=8"]
    printed = subprocess.check_output([sys.executable, project / "examples/train_policy.py", *short], text=True)
    seconds = {
        name: float(time) for name, time in re.findall(r"^(FIFO|FAIR|Trained)\D*([\d.]+) s", printed, re.MULTILINE)
    }
    assert seconds["Trained"] < min(seconds["FIFO"], seconds["FAIR"])

"""The Python examples of the README and of every page in docs/. `tests/docs` checks the other code blocks."""

import doctest
import shutil
from pathlib import Path

import pytest

import stagesim

ROOT = Path(__file__).resolve().parents[2]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if "```pycon" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    shutil.copy(ROOT / "scenarios/mixed-base.zstd", tmp_path / "eventlog.zstd")
    monkeypatch.chdir(tmp_path)
    # A blank line tells doctest where the output ends.
    text = page.read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed


def test_the_manual_lists_all_that_a_policy_sees(project):
    text = (project / "docs/policies.md").read_text()
    for view in (stagesim.StageView, stagesim.JobView, stagesim.PoolView, stagesim.ClusterView):
        row = next(line for line in text.splitlines() if line.startswith(f"| `{view.__name__}`"))
        for name in (name for name in vars(view) if not name.startswith("_")):
            is_for_oracles = getattr(view, name).__doc__.startswith("For an oracle")
            assert f".{name}`" in text if is_for_oracles else f"`{name}`" in row

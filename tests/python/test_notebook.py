"""What a notebook shows."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import nbclient
import nbformat

from stagesim import Scenario

MARKUP = "=<script>alert(1)</script>&$x$"


class Shown(HTMLParser):
    def __init__(self, item):
        super().__init__()
        self.tags, self.text, self.plots = set(), "", []
        self.feed(item._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "img":
            self.plots.append(ElementTree.fromstring(base64.b64decode(dict(attrs)["src"].partition(",")[2])))

    def handle_data(self, data):
        self.text += data


def test_a_name_with_markup_stays_text():
    job = {"name": MARKUP, "pool": MARKUP, "stages": [{"partitions": 4, "cost": 10}]}
    scenario = Scenario.build({"cluster": {"executors": 1, "cores": 1}, "jobs": [job]})
    run = scenario.run()
    assert run.jobs.to_dict()["name"] == [MARKUP]
    assert "script" not in Shown(run).tags
    for item in (run.jobs, scenario.explain(job=MARKUP), scenario.plan()):
        shown = Shown(item)
        assert "script" not in shown.tags and MARKUP in shown.text
    assert any(MARKUP[:12] in "".join(plot.itertext()) for plot in Shown(run).plots)


def execute(notebook, folder):
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_example_goes_from_a_log_to_tuned_settings(project):
    outputs = execute(nbformat.read(project / "examples/tune-a-log.ipynb", as_version=4), project / "examples")
    assert any("data:image/svg+xml" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert "spark.cores.max" in outputs[-1].text


def test_a_long_call_shows_progress_and_clears_it(tmp_path):
    # The display function is wrapped to see each line, since a notebook keeps only the last.
    source = """
import _thread, IPython.display, stagesim
lines, update = [], IPython.display.DisplayHandle.update
def watch(handle, data, **options):
    update(handle, data, **options)
    lines.append(data["text/plain"])
    if len(lines) == 1:
        _thread.interrupt_main()
IPython.display.DisplayHandle.update = watch
try:
    stagesim.Scenario.example("fifo-vs-fair").compare(seeds=100_000)
except KeyboardInterrupt:
    print(lines[0])
"""
    progress, printed = execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), tmp_path)
    assert progress.data == {"text/plain": ""}
    assert printed.text.startswith("Simulating [") and "of 200,000 runs" in printed.text

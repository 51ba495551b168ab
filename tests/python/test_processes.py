"""The installed command against the binary that Cargo builds, and long calls in a terminal."""

import os
import pty
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("in_project")

INSTALLED = Path(sysconfig.get_path("scripts"), "stagesim")
FIRST = "scenarios/fifo-vs-fair.toml"


@pytest.fixture(params=["script", "module"])
def program(request):
    if request.param == "script" and not (INSTALLED.exists() or "STAGESIM" in os.environ):
        pytest.skip("the wheel is not installed")
    return [INSTALLED] if request.param == "script" else [sys.executable, "-m", "stagesim"]


@pytest.mark.skipif("STAGESIM" not in os.environ, reason="STAGESIM does not name the binary")
@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--help"],
        ["--version"],
        ["example"],
        ["run", "--no-such-flag"],
        ["run", b"no such \xff file"],
        ["run", "-", "--require", "makespan<1s"],
        ["compare", FIRST, "--seeds", "2", "--out", "OUT"],
    ],
)
def test_the_command_is_the_binary(program, arguments, tmp_path):
    def outcome(program, out):
        line = [*program, *(out if word == "OUT" else word for word in arguments)]
        done = subprocess.run(line, input=Path(FIRST).read_bytes(), capture_output=True, check=False)
        return done.returncode, done.stdout, done.stderr, {file.name: file.read_bytes() for file in out.glob("*")}

    assert outcome(program, tmp_path / "python") == outcome([os.environ["STAGESIM"]], tmp_path / "cargo")


def test_a_closed_pipe_is_no_error(program):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*program, "schema"], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@contextmanager
def interrupted(line, progress=b"of 200,000 runs"):
    """Starts work that would take long, and presses Ctrl-C once its progress shows in a terminal."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        # A shell makes its background jobs ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while progress not in shown:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            yield process
        finally:
            process.kill()
            os.close(screen)


def test_ctrl_c_makes_tune_print_the_best_that_it_has(program):
    search = ["--goal", "p95", "--vary", "executors=1..1000", "--vary", "cores=1..64", "--seeds", "100", "--json"]
    with interrupted([*program, "tune", FIRST, *search], b"Searching") as process:
        assert b'"cut_short": true' in process.communicate(timeout=600)[0]
        assert process.returncode == 130


def test_ctrl_c_ends_the_command(program):
    with interrupted([*program, "compare", FIRST, "--seeds", "100000"]) as process:
        assert process.wait(60) == -signal.SIGINT


def test_a_long_call_lets_threads_run_and_ends_on_ctrl_c():
    source = """
import threading, time, stagesim
scenario, beats = stagesim.Scenario.example("fifo-vs-fair"), []
def beat():
    while True:
        time.sleep(0.001)
        beats.append(1)
threading.Thread(target=beat, daemon=True).start()
try:
    scenario.compare(seeds=100_000)
except KeyboardInterrupt:
    print(len(beats) > 1, len(scenario.run().jobs))
"""
    with interrupted([sys.executable, "-c", source]) as process:
        assert process.communicate(timeout=60)[0] == b"True 42\n"

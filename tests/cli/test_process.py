"""What only a whole process shows: imports, pipes, encodings and signals."""

import json
import os
import signal
import subprocess
import sys

import pytest

KAIKI = [sys.executable, "-m", "kaiki"]
WEIGHT = ["fit", "height_weight.csv", "体重 ~ 身長"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


def imported(*words):
    command = [sys.executable, "-X", "importtime", "-m", "kaiki", *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_a_fit_in_the_terminal_loads_nothing_heavy():
    modules = imported("fit", "birthwt.csv", "low ~ age + race")
    assert "numpy" in modules
    assert not modules & {"pandas", "matplotlib", "jinja2", "distributed", "scipy.stats", "pyarrow"}
    assert "cyclopts" not in modules


def test_help_loads_no_numerical_library():
    assert not imported("fit", "--help") & {"numpy", "polars", "scipy"}


@pytest.mark.parametrize("encoding", ["ascii", "cp932"])
def test_a_console_that_is_not_utf8(encoding):
    def output(*words):
        environment = os.environ | {"PYTHONIOENCODING": encoding}
        return subprocess.check_output([*KAIKI, *WEIGHT, *words], env=environment).decode(encoding)

    assert "3.858" in output("--lang", "ja", "--explain")
    assert json.loads(output("--format", "json"))["outcome"]["name"] == "体重"


@posix
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_closed_pipe_is_quiet_and_the_files_are_written(form, folder):
    reading, writing = os.pipe()
    os.close(reading)
    words = [*KAIKI, *WEIGHT, "--format", form, "--save", "m.json"]
    done = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert done.stderr == b""
    assert (folder / "m.json").exists()


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_long_work_shows_progress_on_a_terminal_and_stops_cleanly(name):
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*KAIKI, "fit", "-", "y ~ x"],  # waits for its data
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Calculating" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(number := getattr(signal, name))
        assert process.wait(20) == 128 + number
        assert process.stdout.read() == b""
    shown += os.read(screen, 65536)
    os.close(screen)
    assert b"Traceback" not in shown
    assert b"\x1b[?25h" in shown  # the cursor is shown again

"""How things show in Jupyter, and the tutorial."""

from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from nbclient import NotebookClient

import emulator
from emulator.program.reading import bundled_programs

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.ipynb"
MARKUP = "<script>alert(1)</script>&\x1b[2J"


def shown(thing):
    """The plain text, and the page's tree, which parses only if every tag is closed."""
    forms = DisplayFormatter().format(thing)[0]
    return forms["text/plain"], ElementTree.fromstring(forms["text/html"])


def test_the_worked_example_shows_its_numbers():
    machine = emulator.build("textbook")
    text, page = shown(machine.train())
    assert text.splitlines()[:3] == [
        "Lesson: converged",
        "  passes    4",
        "  frames    16, with 5 corrections",
    ]
    assert len(page.find("svg/polyline").get("points").split()) == 4
    text, page = shown(machine)
    assert "16 frames in 95 cycles" in text
    assert [cell.text for cell in page.findall("table")[-1].iter("td")] == ["-2", "0", "1"]
    assert "an answer          5 cycles" in shown(emulator.timing(machine))[0]


def test_users_text_stays_text():
    machine = emulator.build({"description": MARKUP})
    frames, labels = [[0], [1]], [MARKUP, "b"]
    for thing in (machine, machine.train(frames, labels), machine):
        text, page = shown(thing)
        assert "\x1b" not in text and not list(page.iter("script"))
        assert "<script>alert(1)</script>&" in "".join(page.itertext())


def test_reports_show_in_both_forms():
    machine = emulator.build("iris")
    machine.train()
    frames = [[5, 3, 1, 0.2], [6, 3, 5, 2]]
    for thing, words in (
        (machine.stream(frames), "2 frames, periodic at 30 Hz"),
        (emulator.size_for(machine, "1 MHz"), "For periodic frames at 1 MHz"),
        (emulator.import_weights([0, 0, 1, 0], frames, bias=-3), "the model's own answers"),
    ):
        text, page = shown(thing)
        assert words in text and words in "".join(page.itertext())
    assert "the first 3×16 of 3×513" in "".join(shown(machine)[1].itertext())


@pytest.mark.parametrize("name", bundled_programs())
def test_an_untrained_machine_shows_without_its_data(name):
    assert "not wired yet" in shown(emulator.build(name, {"training.data": "absent.csv"}))[0]


def test_the_tutorial_is_stored_without_outputs_and_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(TUTORIAL, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"text/html", "image/png"} <= {form for each in outputs for form in each.get("data", ())}
    assert "module perceptron" in (tmp_path / "digits-rtl/perceptron.v").read_text()
    assert emulator.load(tmp_path / "digits.run").lesson.test_accuracy > 0.9

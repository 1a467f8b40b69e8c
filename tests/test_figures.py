"""What the figures hold, and the report."""

import re
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import emulator
from emulator import figures


@pytest.fixture(scope="module")
def textbook():
    machine = emulator.build("textbook")
    machine.train()
    return machine


def test_curves_and_maps_of_the_worked_example(textbook):
    ax = Figure().subplots()
    assert figures.learning_curve(textbook, ax) is ax
    assert ax.lines[0].get_ydata().tolist() == [2, 2, 1, 0]
    cycles, values = figures.weights_over_time(textbook, registers=[(0, 0)]).lines[0].get_data()
    assert cycles[1:][np.diff(values) != 0].tolist() == [18, 44]
    assert figures.heat_map(textbook, at=19).images[0].get_array().tolist() == [[-1, 0, 1]]
    assert figures.confusion_matrix(textbook).images[0].get_array().tolist() == [[2, 0], [0, 2]]
    regions = figures.decision_boundary(textbook).images[0].get_array()
    x1 = np.linspace(-0.5, 1.5, 300)
    is_clear = abs(x1 - 0.5) > 1 / 256  # the plane is drawn in 128ths
    assert (regions == (-2 * x1 + 1 <= 0))[:, is_clear].all()


def test_weights_go_back_along_the_wires_with_their_signs():
    machine = emulator.build("iris", {"association.units": 20, "training.epochs": 2})
    machine.train()
    expected, wiring = np.zeros((3, 4)), machine.association
    for sign, wires in ((1, wiring.excitatory), (-1, wiring.inhibitory)):
        for (unit, _), line in np.ndenumerate(wires):
            expected[:, line // 15] += sign * machine.weights[:, unit]
    assert (figures.retina_projection(machine).images[0].get_array() == expected).all()


def test_a_report_is_self_contained_and_labels_stay_text(command, tmp_path):
    labels = ["<script>x</script>", "猫 $\\frac$", "_قط"]
    machine = emulator.build({"description": "<img src=x>", "association": {"units": 9}})
    machine.train([[0, 1], [1, 0], [2, 2]], labels)
    machine.save(tmp_path / "a.run")
    files = command("report", "a.run", "--figures", "figures", "--json").json["files"]
    tags, texts, parser = set(), set(), HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.add
    parser.feed(page := (tmp_path / "a.html").read_text("utf-8"))
    assert "script" not in tags
    assert {*labels, "<img src=x>"} <= {text.strip() for text in texts}
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    assert page.count("<svg") == 8 == len(files) - 2
    with Image.open(tmp_path / "figures/decision_boundary.gif") as animation:
        assert animation.n_frames > 2


@pytest.mark.parametrize("name", ["neuron", "vibration"])
def test_reports_of_other_runs(name, tmp_path):
    machine = emulator.build(name)
    machine.train(epochs=int(name == "vibration"))
    emulator.write_report(machine, tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text("utf-8").count("<svg") == (7 if machine.cycle else 4)

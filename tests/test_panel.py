"""The front panel's side of the emulator, against the Python API."""

import base64
import io
import itertools
import json
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import emulator
from emulator.engines.burst import BurstEngine
from emulator.panel import session
from emulator.panel.actions import ACTIONS
from emulator.panel.desk import Desk
from emulator.program.reading import bundled_programs

SLATE = {"retina": {"shape": [8, 8], "range": [0, 1]}, "training": {"classes": ["row", "column"]}}


def do(desk, action, **body):
    view = desk.act(ACTIONS[action](**body), desk.edition)
    return json.loads(json.dumps(view, allow_nan=False))


def described(desk):
    return desk.act(ACTIONS["look"]())["machine"]


def codes(plane):
    flat = np.frombuffer(base64.b64decode(plane["bytes"]), np.uint8)
    return flat.reshape(plane["rows"], plane["columns"])


def draw(desk, picture):
    return do(desk, "draw", cells=base64.b64encode(np.uint8(255 * picture)).decode())


def downloaded(desk, folder):
    name, data = desk.run_file()
    (folder / name).write_bytes(data)
    return emulator.load(folder / name)


def to_the_end(desk, by="pass", count=1):
    while not ((view := do(desk, "step", by=by, count=count))["stop"] and view["ahead"] == 0):
        pass
    return do(desk, "goto", cycle=2**62)


def test_the_worked_example_cycle_by_cycle():
    desk = Desk(emulator.build("textbook"))
    views = [do(desk, "step", by="cycle") for _ in range(95)]
    weights = [["0", "0", "0"], *(view["layers"][0]["numbers"] for view in views)]
    written = [cycle for cycle in range(95) if weights[cycle] != weights[cycle + 1]]
    assert written == [7, 18, 20, 33, 44, 46, 59]
    assert [view["stage"] for view in views[:9]] == [
        *("latch", "sum", "sum", "sum", "decide", "update", "update", "update", "latch")
    ]
    assert views[6]["layers"][0]["sweep"] == [1 / 3, 2 / 3, True]
    assert views[4]["verdict"]["text"] == "Wrong: w += x"
    last = do(desk, "step", by="cycle")
    assert (last["cycle"], last["stop"], weights[-1]) == (94, "converged", ["-2", "0", "1"])
    assert last["curve"]["bars"] == [[4, 2], [4, 2], [4, 1], [4, 0]]
    assert last["curve"]["points"][-1] == [16, 1.0]
    spans = {row["name"]: row["spans"] for row in views[20]["timing"]["rows"]}
    assert spans["update"] == [[5, 8, ""], [18, 21, ""]]
    assert [text for *_, text in spans["answer"]] == ["second", "first", "first"]


def test_the_boundary_is_the_line_of_the_weights():
    portrait = to_the_end(Desk(emulator.build("textbook")))["portrait"]
    field = codes(portrait["field"])
    x1 = np.linspace(*portrait["bounds"][0], field.shape[1])
    clear = np.abs(x1 - 0.5) > 0.01
    assert (field[:, clear] == (-2 * x1[clear] + 1 <= 0)).all()


@pytest.mark.parametrize("name", bundled_programs())
def test_every_bundled_machine_opens_and_steps(name):
    desk = Desk(emulator.build(name), name)
    machine = described(desk)
    if not machine.get("examples"):
        assert machine["command"] == f"neurocomputer panel {name} --data PATH"
        assert machine["wired"] == bool(desk.program.retina.shape)
        return
    view = do(desk, "step", by="frame", count=2)
    assert view["frame"] == 1
    assert view["verdict"] and view["curve"]["points"]
    assert view["portrait"].keys() & {"tiles", "dots", "lines"}
    assert len(view["layers"]) == max(1, len(desk.program.layers))


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("iris", {"training.epochs": 6}),
        ("iris", {"training.epochs": 3, "pipeline.learning": "stale"}),
        ("xor", {}),
        ("kohonen", {"training.epochs": 3}),
        ("memristor-letters", {"training.epochs": 4}),
    ],
)
def test_a_lesson_in_pieces_is_the_lesson_at_every_cycle(name, keys, tmp_path, monkeypatch):
    whole = emulator.build(name, keys)
    lesson = whole.train()
    # Small quanta and a racing clock, so that passes are cut short.
    ticks = itertools.count(1)
    monkeypatch.setattr(BurstEngine, "quantum_for", classmethod(lambda *_: 7))
    monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    desk = Desk(emulator.build(name, keys))
    view = to_the_end(desk, "frame", 40)
    assert (view["stop"], view["last"] + 1) == (lesson.stop, lesson.cycles)
    assert [corrections for _, corrections in view["curve"]["bars"]] == lesson.curve
    assert np.array_equal(downloaded(desk, tmp_path).weights, whole.weights)
    if name == "kohonen":
        assert len(desk.session.history.blocks) > lesson.epochs
    history = whole.history
    for cycle in np.random.default_rng(1).integers(-1, lesson.cycles, 25).tolist():
        desk.session.goto(cycle)
        assert np.array_equal(desk.session.cursor.weights, history.at(cycle))


def test_teaching_in_the_past_forgets_what_followed(tmp_path):
    desk = Desk(emulator.build("textbook"))
    to_the_end(desk)
    do(desk, "goto", cycle=15)  # in the third frame, which leaves -1, 0, 0
    view = do(desk, "draw", cells=[0, 1])
    assert (view["sums"], view["ahead"], view["last"]) == (["0"], 13, 94)
    view = do(desk, "teach", label=0)
    assert (view["frame"], view["layers"][0]["numbers"]) == (3, ["-1", "1", "1"])
    assert not view["saved"] and "forgetting 13 frames" in view["note"]
    assert to_the_end(desk)["stop"] == "converged"
    machine = downloaded(desk, tmp_path)
    assert machine.predict([[0, 1], [1, 0]]).tolist() == ["first", "second"]
    assert do(desk, "look")["saved"]


def test_a_register_close_up_and_poked():
    desk = Desk(emulator.build("textbook"))
    do(desk, "choose", unit=0, address=0)
    shown = to_the_end(desk)["inspector"]
    assert (shown["value"], shown["bits"]) == (-2, "1" * 15 + "0")
    assert shown["history"] == [[0, 0], [18, -1], [44, -2], [94, -2]]
    assert do(desk, "goto", cycle=43)["inspector"]["writes"] == 1
    shown = do(desk, "poke", unit=0, address=0, value=5)["inspector"]
    assert (shown["value"], shown["latest"][-1]) == (5, [47, -2, 5, "poke", ""])
    assert to_the_end(desk)["inspector"]["value"] < 0  # the lesson mends it


def test_a_hundred_thousand_a_units(tmp_path):
    keys = {"association.units": 100_000, "stimuli.count": 80, "stimuli.test": 16}
    desk = Desk(emulator.build("letters", keys))
    do(desk, "step", by="pass")
    picture = np.random.default_rng(0).random((20, 20)) < 0.3
    draw(desk, picture)
    view, machine = do(desk, "choose", unit=99_999), downloaded(desk, tmp_path)
    board, lines = machine.association, picture.ravel()
    sums = lines[board.excitatory].sum(1) - lines[board.inhibitory].sum(1)
    assert np.array_equal(codes(view["association"]).ravel()[:100_000] > 0, sums >= 1)
    assert view["sums"] == list(map(str, machine.weights @ np.append(sums >= 1, 1)))
    assert [wire["line"] for wire in view["inspector"]["wires"]] == [
        *(*board.excitatory[-1], *board.inhibitory[-1])
    ]
    assert view["inspector"]["sum"] == str(sums[-1])
    assert len(json.dumps(view)) < 200_000


def test_drawings_are_the_lesson_of_a_machine_with_no_data(tmp_path):
    desk, pictures = Desk(emulator.build(SLATE)), np.zeros((2, 8, 8))
    pictures[0, 3], pictures[1, :, 3] = 1, 1
    assert do(desk, "step", by="frame")["stop"] == "no-examples"
    for label, picture in enumerate(pictures):
        draw(desk, picture)
        do(desk, "teach", label=label)
    assert do(desk, "restart", settings={"training.step": "3"})["cycle"] == -1
    assert to_the_end(desk)["stop"] == "converged"
    expected = emulator.build(SLATE, {"training.step": 3})
    expected.train(pictures, ["row", "column"])
    assert np.array_equal(downloaded(desk, tmp_path).weights, expected.weights)


def test_values_and_words_can_be_taught(tmp_path):
    desk, expected = Desk(emulator.build("regression")), emulator.build("regression")
    do(desk, "draw", cells=[5.0, 3.0, 4.0])
    do(desk, "teach", targets=[2.0])
    expected.train(epochs=0)
    expected.stream([[5.0, 3.0, 4.0]], [2.0], learn=True)
    assert expected.weights.any()
    assert np.array_equal(downloaded(desk, tmp_path).weights, expected.weights)

    (table := tmp_path / "t.csv").write_text("size,colour,kind\n" + "1,red,a\n2,blue,b\n" * 9)
    desk = Desk(emulator.build({"training": {"data": table}}))
    assert described(desk)["retina"]["names"] == ["size", "colour = blue", "colour = red"]
    to_the_end(desk)
    assert [do(desk, "draw", cells=each)["answer"] for each in ([1, 0, 1], [2, 1, 0])] == [0, 1]


def test_a_picture_of_ink_on_paper_is_scaled_and_inverted():
    desk, paper = Desk(emulator.build(SLATE)), np.full((80, 80), 255, np.uint8)
    paper[30:40, 10:70] = 0
    Image.fromarray(paper).save(file := io.BytesIO(), "PNG")
    view = desk.act(file.getvalue(), desk.edition)
    assert np.array_equal(codes(view["retina"]) > 0, paper[::10, ::10] == 0)
    assert "made dark" in view["note"]


@pytest.mark.parametrize(
    ("name", "settings", "keys"),
    [
        (
            "textbook",
            {"decision.weight_bits": "3", "association": True, "association.units": "12"}
            | {"association.excitatory": "1", "association.inhibitory": "1"},
            {"decision.weight_bits": 3, "association.units": 12}
            | {"association.excitatory": 1, "association.inhibitory": 1},
        ),
        ("iris", {"association": False, "association.units": "9"}, {"association": None}),
        ("iris", {"training.rule": "forced"}, {"training.rule": "forced", "training.margin": None}),
        ("textbook", {"device": True, "device.preset": "soft-bounds"}, {"device": "soft-bounds"}),
        (
            "kohonen",
            {"layers.map.rule": "competitive"},
            {f"layers.{key}": None for key in ("radius", "initial")}
            | {"layers.rule": "competitive"},
        ),
    ],
)
def test_starting_again_with_other_keys(name, settings, keys, tmp_path):
    desk = Desk(emulator.build(name))
    do(desk, "step", by="pass")
    do(desk, "restart", settings=settings)
    do(desk, "step", by="pass")
    expected = emulator.build(name, keys)
    saved = emulator.build(tomllib.loads(desk.program_file()[1].decode()))
    for machine in (expected, saved):
        machine.train(epochs=1)
        assert np.array_equal(downloaded(desk, tmp_path).weights, machine.weights)


def test_a_run_opens_at_its_end_and_starts_again_on_its_own_examples(tmp_path):
    frames = np.random.default_rng(2).normal(size=(40, 3))
    machine, narrow = emulator.build({}), emulator.build({"decision": {"weight_bits": 3}})
    lesson, _ = (each.train(frames, frames[:, 0] > 0) for each in (machine, narrow))
    machine.save(tmp_path / "given.run")
    desk = Desk(emulator.load(tmp_path / "given.run"))
    view = do(desk, "look")
    assert (view["cycle"], view["stop"]) == (lesson.cycles - 1, "converged")
    with pytest.raises(emulator.InputError, match="retina cannot change"):
        do(desk, "restart", settings={"retina.bits": "2"})
    do(desk, "restart", settings={"decision.weight_bits": "3"})
    to_the_end(desk, count=50)
    assert np.array_equal(downloaded(desk, tmp_path).weights, narrow.weights)


def test_a_page_that_knows_an_older_machine_changes_nothing():
    desk = Desk(emulator.build("textbook"))
    older = desk.edition
    do(desk, "open", number=described(desk)["names"].index("xor"))
    view = desk.act(ACTIONS["step"](by="pass"), older)
    assert (view["cycle"], view["machine"]["about"][:3]) == (-1, "XOR")

"""The Python API: classes, ranges, holdout, wiring and Ctrl-C."""

import signal

import numpy as np
import pytest

import emulator
from emulator.loader import holdout

DIRECT = {"retina": {"code": "direct"}}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([10, 9, 2], [2, 9, 10]),
        (["10", "9", "2"], ["2", "9", "10"]),
        (["b", "B", "10"], ["10", "B", "b"]),
        ([1, "a", 2.5], [1, 2.5, "a"]),
        ([True, False, True], [False, True]),
        (np.array([-1.0, 1.0, 1.0]), [-1.0, 1.0]),
    ],
)
def test_classes_are_sorted_and_labels_come_back_as_given(labels, classes):
    machine = emulator.build(DIRECT)
    assert repr(machine.train(np.eye(3), labels).classes) == repr(classes)
    assert repr(machine.predict(np.eye(3)).tolist()) == repr(np.array(labels, object).tolist())


def test_ranges_are_measured_once_by_column_and_outsiders_are_counted():
    machine = emulator.build({})
    machine.train([[0, 10, 5, -2], [4, 30, 5, -2]], [0, 1])
    machine.train([[-100, 0, 0, 0]], [0])
    retina = machine.hardware.intake.retina
    assert (retina.low.tolist(), retina.high.tolist()) == ([0, 10, 0, -2], [4, 30, 5, 1])
    assert machine.weights.shape == (1, 4 * 15 + 1)
    assert machine.answer([[4, 31, 6, 0]]).outside_range == 2


def test_pictures_get_one_range_and_one_bit():
    pictures = np.full((300, 2, 2), 10, np.uint8)
    pictures[0, 0, 0], pictures[-1, 1, 1] = 4, 90
    machine = emulator.build({"training": {"epochs": 0}})
    machine.train(pictures, np.arange(300) % 2)
    retina = machine.hardware.intake.retina
    assert (retina.low.tolist(), retina.high.tolist(), retina.lines) == ([4] * 4, [90] * 4, 4)


def test_the_range_leaves_held_out_frames_out():
    frames, labels = np.arange(40.0)[:, None], np.arange(40, dtype=np.int32) % 2
    for seed in range(8):
        machine = emulator.build({"seed": seed, "training": {"holdout": 0.5}})
        machine.train(frames, labels)
        kept, _ = holdout.split(labels, None, 0.5, seed)
        assert machine.hardware.intake.retina.high == frames[kept].max()


def test_a_holdout_is_stratified_seeded_and_keeps_groups_together():
    labels = np.repeat(np.arange(3, dtype=np.int32), [100, 20, 1])
    kept, held = holdout.split(labels, None, 0.3, 1)
    assert np.bincount(labels[held]).tolist() == [30, 6]
    assert (kept != held).all()
    assert held.tolist() != holdout.split(labels, None, 0.3, 2)[1].tolist()
    groups = np.arange(121) // 5
    kept, held = holdout.split(labels, groups, 0.3, 1)
    assert np.bincount(labels[held]).tolist() == [30, 5]
    assert not {*groups[kept]} & {*groups[held]}


def test_a_single_series_is_split_by_time_with_no_shared_samples():
    kept, held = holdout.split(np.repeat([0, 1], 10), np.zeros(20, int), 0.4, 1, overlap=1)
    assert "".join(np.where(kept, "t", np.where(held, "h", "."))) == "tttttt.hhh" * 2


def test_weights_set_by_hand_answer_with_no_training():
    program = {**DIRECT, "decision": {"initial": [2, 2, -3]}, "training": {"classes": [1, 0]}}
    assert emulator.build(program).predict([[0, 0], [0, 1], [1, 1]]).tolist() == [0, 0, 1]
    with pytest.raises(
        emulator.InputError, match=r"train the machine first, or give retina\.range"
    ):
        emulator.build({"training": {"classes": [1, 0]}}).predict([[0, 0]])


def test_wiring_can_be_read_before_training_and_does_not_change():
    machine = emulator.build(
        {"retina": {"shape": [4, 4]}, "association": {"units": 9, "inhibitory": 2}}
    )
    before = machine.association
    machine.train(np.random.default_rng(0).random((6, 16)), [0, 1, 2] * 2)
    assert (before.excitatory.shape, before.inhibitory.shape) == ((9, 5), (9, 2))
    assert (before.excitatory == machine.association.excitatory).all()


def test_a_wiring_file(tmp_path):
    (tmp_path / "wires.csv").write_text("0,1\n1,0\n")
    machine = emulator.build(
        "xor",
        {
            "association": {"excitatory": 1, "inhibitory": 1},
            "association.wiring": tmp_path / "wires.csv",
        },
    )
    assert machine.train().stop == "converged"
    assert machine.association.inhibitory.tolist() == [[1], [0]]


def test_random_initial_weights_are_seeded_and_fit():
    def weights(seed):
        return emulator.build(
            "iris", {"seed": seed, "decision.initial": "random", "decision.weight_bits": 3}
        ).weights

    assert np.unique(weights(1)).tolist() == [-3, -2, -1, 0, 1, 2, 3]
    assert (weights(1) == weights(1)).all()
    assert (weights(1) != weights(2)).any()


def test_a_lessons_scores_are_those_of_the_weights_that_it_left():
    first, second = (emulator.build("digits", {"training.epochs": 1}) for _ in range(2))
    read_late = first.train()
    first.train(epochs=5)
    assert read_late.confusion == second.train().confusion != first.lesson.confusion


def test_ctrl_c_stops_between_frames_and_the_lesson_goes_on(engine):
    whole, parts = (
        emulator.build("letters", {"training.epochs": 4, "training.pocket": True}) for _ in range(2)
    )
    whole.train()
    with pytest.raises(KeyboardInterrupt):
        parts.train(engine=engine, on_progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert parts.lesson.stop == "interrupted"
    parts.train(epochs=4 - parts.lesson.frames // 2000)
    assert (parts.weights.tolist(), parts.cycle) == (whole.weights.tolist(), whole.cycle)


@pytest.mark.parametrize(
    ("frames", "labels", "message"),
    [
        ([[0, 1], [1, np.nan]], [0, 1], "frame 1, cell 1: expected a finite number, got nan"),
        ([[0, 1], [np.inf, 1]], [0, 1], "frame 1, cell 0: expected a finite number, got inf"),
        ([[0, 1, 2]], [0], "takes frames of 2 values, got frames of 3"),
        ([[0, 1], [1]], [0, 1], "all of one shape"),
        ([[0, 1]], [0, 1], "one label for each of 1 frames"),
        ([[0, 1]], [7], "the label 7 is not among the classes 0, 1"),
        ([[0, 1]], [None], "frame 0 has no label"),
        ([[0, 1]], None, "no labels"),
        ([], [], "no rows"),
    ],
)
def test_bad_frames_move_no_weight(frames, labels, message):
    machine = emulator.build({})
    machine.train([[0, 1], [1, 0]], [0, 1])
    before = machine.weights.tolist(), machine.cycle
    with pytest.raises(emulator.InputError, match=message):
        machine.train(frames, labels)
    with pytest.raises(emulator.InputError, match="got nan"):
        machine.train([[0, 1]], [1], test=([[0, np.nan]], [0]))
    assert (machine.weights.tolist(), machine.cycle) == before


def test_direct_inputs_must_be_whole_and_their_sums_must_fit():
    with pytest.raises(emulator.InputError, match="expected a whole number"):
        emulator.build(DIRECT).train([[0.5], [1]], [0, 1])
    with pytest.raises(emulator.InputError, match="exceeds 64 bits"):
        emulator.build(DIRECT).train([[2**50], [1]], [0, 1])
    machine = emulator.build(
        {**DIRECT, "decision": {"initial": [-32768, 1]}, "training": {"classes": [0, 1]}}
    )
    assert machine.answer([[2**47]], sums=True).sums.tolist() == [[1 - 2**62]]

"""Grids, their rows and summaries, and the bundled sweeps."""

import csv
import itertools
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from scipy import optimize, stats

import emulator
from emulator.program.kinds import PERCEPTRON_RULES
from emulator.sensors.iterables import READERS
from emulator.sensors.stimuli import training_stimuli
from emulator.sweeps.capacity import separable_share
from emulator.sweeps.plans import bundled_sweeps, plan_sweep
from emulator.sweeps.points import run_point
from emulator.sweeps.runner import run_sweep
from emulator.sweeps.values import values_of

GRID = {"association.units": [16, 64], "decision.weight_bits": [3, 8, 64], "decision.lanes": [1, 8]}


def here(*arguments, **options):
    """A sweep in this process, which spares the start of a worker."""
    plan = plan_sweep(*arguments, **options)
    return emulator.Sweep(plan, {point.fingerprint: run_point(point) for point in plan.points})


@pytest.fixture(scope="module")
def grid():
    return emulator.sweep("iris", GRID, seeds=3, overrides={"training.epochs": 10}, workers=1)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("4, 8,16", [4, 8, 16]),
        ("2..4,8", [2, 3, 4, 8]),
        ("0..0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("16..100:x2", [16, 32, 64]),
        ("-2..2:2", [-2, 0, 2]),
        ("[4,4],[8, 8]", [[4, 4], [8, 8]]),
        ("[a,b],[[0,1],[2,3]]", [["a", "b"], [[0, 1], [2, 3]]]),
        ("\"a,b\",c d,'e,[f'", ["a,b", "c d", "e,[f"]),
        ("o'brien.csv,d'arcy.csv,../a.csv", ["o'brien.csv", "d'arcy.csv", "../a.csv"]),
        ('none,{units=8,wiring="a}.csv"}', [None, {"units": 8, "wiring": "a}.csv"}]),
        ("true,1 h,1e-3", [True, "1 h", 0.001]),
    ],
)
def test_values_as_typed(text, values):
    assert values_of("key", text) == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "decision.lanes"], "--vary takes key=a,b…"),
        (["--vary", "decision.lanes=1,,2"], "a value is empty"),
        (["--vary", "retina.shape=[4,4"], "brackets don't match"),
        (["--vary", "decision.lanes=8..2"], "a range must rise"),
        (["--vary", "decision.lanes=1..8:0"], "a range must rise"),
        (["--vary", "decision.lanes=1,2,1"], "the value 1 is given twice"),
        (["--vary", "decision.lanes=1..99999999999"], "from 1 to 100,000 values"),
        (["--vary", "decision.lane=1,2"], "did you mean decision.lanes?"),
        (["--vary", "decision.lanes=1", "--set", "decision.lanes=2"], "both set and varied"),
        (["--vary", "seed=1,2", "--seeds", 2], "seeds are given twice"),
        (["--seeds", 10**9], "past the limit of 100,000"),
        (["--seeds", 0], "seeds must be a whole number from 1"),
        (["--workers", 0], "workers must be a whole number from 1"),
        (["--data", "absent.csv"], "absent.csv: no such file"),
        (["--data", "-"], "it must be in files"),
        (["--plot", "curve.doc"], "a picture's name must end in"),
        (["--summary", "out.csv"], "another output"),
    ],
)
def test_refusals_come_before_the_work(command, arguments, message):
    assert message in command("sweep", "iris", "--out", "out.csv", *arguments).refusal
    assert not list(Path().iterdir())


def test_each_row_is_what_train_and_timing_give(grid):
    points = list(itertools.product(*GRID.values(), [1, 2, 3]))
    assert [tuple(row[key] for key in [*GRID, "seed"]) for row in grid.rows] == points
    for row, point in zip(grid.rows, points, strict=True):
        if row["decision.weight_bits"] == 64:
            assert row in grid.failed and "must be from 2 to 32, got 64" in row["error"]
            continue
        keys = dict(zip([*GRID, "seed"], point, strict=True))
        machine = emulator.build("iris", keys | {"training.epochs": 10})
        lesson = machine.train()
        assert (row["cycles"], row["writes"]) == (lesson.cycles, lesson.writes)
        assert row["test_accuracy"] == pytest.approx(lesson.test_accuracy, rel=1e-11)
        assert row["storage_bits"] == 2 * 3 * (point[0] + 1) * point[1]  # with the pocket
        joules = emulator.timing(machine).joules_per_answer
        assert row["joules_per_answer"] == pytest.approx(joules, rel=1e-11, abs=0)


def test_points_of_one_seed_share_wiring_and_order():
    rows = here("iris", {"decision.lanes": [1, 8]}, [4, 9]).rows
    narrow, wide = [row["writes"] for row in rows[:2]], [row["writes"] for row in rows[2:]]
    assert narrow == wide and narrow[0] != narrow[1]


def test_intervals_are_students_and_wilsons(grid):
    for each in grid.means():
        rows = [row for row in grid.rows if each.setting.values.items() <= row.items()]
        values = [row["test_accuracy"] for row in rows]
        reach = stats.t.ppf(0.975, 2) * stats.sem(values)
        expected = np.clip(np.mean(values) + np.array([0, -reach, reach]), 0, 1)
        assert (each.mean, each.low, each.high) == pytest.approx(expected)
    found = here("random-points", {"stimuli.count": [5, 20]}, 12, {"training.epochs": 200})
    for each in found.means("converged"):
        wilson = stats.binomtest(round(12 * each.mean), 12).proportion_ci(method="wilson")
        assert (each.low, each.high) == pytest.approx(wilson)


@pytest.mark.parametrize(("measure", "sign"), [("test_accuracy", -1), ("corrections", 1)])
@pytest.mark.parametrize("costs", [["bits"], ["cycles"], ["energy"], ["bits", "cycles", "energy"]])
def test_the_front_is_all_that_nothing_beats(grid, costs, measure, sign):
    means = grid.means(measure)
    scores = [np.array([sign * each.mean, *map(each.costs.get, costs)]) for each in means]
    beaten = [
        any((other <= own).all() and (other < own).any() for other in scores) for own in scores
    ]
    front = grid.front(*costs, measure=measure)
    assert [each not in front for each in means] == beaten


def test_figures_show_the_means(grid):
    ax = emulator.figures.sweep_curves(grid, x="decision.weight_bits")
    first = [each for each in grid.means() if each.setting.values["decision.lanes"] == 1][:2]
    assert ax.lines[0].get_xydata().tolist() == [[3, first[0].mean], [8, first[1].mean]]
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert {*band} == {end for each in first for end in (each.low, each.high)}
    drawn = emulator.figures.pareto_fronts(grid).axes[2].lines[1].get_xydata().tolist()
    assert drawn == [[each.costs["energy"], each.mean] for each in grid.front("energy")]


def test_a_network_has_measures_in_place_of_accuracy():
    found = here("regression", {"training.epochs": [0, 20]}, 2)
    lesson = emulator.build("regression", {"training.epochs": 20}).train()
    assert found.rows[2]["rms_error"] == pytest.approx(lesson.measures["rms_error"])
    assert found.rows[2]["test_accuracy"] is None
    assert [each.setting.values for each in found.front()] == [{"training.epochs": 20}]


def test_whole_tables_and_their_keys():
    vary = {"association": "none,{units=8}"}
    absent, small = plan_sweep("iris", vary, 1, {"association.threshold": 2}).settings
    assert "association" not in absent.tree
    assert small.tree["association"] == {"units": 8, "threshold": 2}


def test_the_command_on_a_sweep_file(command):
    Path("study").mkdir()
    Path("study/=a,b.csv").write_text("x,y,kind\n0,0,p\n0,1,p\n1,0,q\n1,1,q\n1,,q\n")
    Path("study/plain.toml").write_text("[retina]\ncode = 'direct'\n")
    Path("study/sweep.toml").write_text(
        "program = 'plain.toml'\nseeds = 5\n[set]\ntraining.data = '=a,b.csv'\n"
        "[vary]\ntraining.margin = '0..1'\ndecision.lanes = [1, 2]\n"
    )
    outcome = command(
        *("sweep", "study/sweep.toml", "--out", "out.csv", "--seeds", 2, "--workers", 1, "--json"),
        *("--set", "decision.lanes=3", "--vary", "decision.overflow=wrap,=1+1"),
        *("--summary", "means.csv", "--plot", "curve.svg", "--pareto", "front.png"),
    )
    found = outcome.json
    assert (found["points"], found["finished"], found["failed"]) == (8, 4, 4)
    assert found["keys"] == ["training.margin", "decision.overflow"]
    assert "left out 1 row" in outcome.err and "and 3 more" in outcome.err
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert {row["cycles_per_answer"] for row in rows} == {"3", ""}
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]
    means = list(csv.DictReader(Path("means.csv").read_text().splitlines()))
    assert [(row["measure"], row["mean"]) for row in means] == [("train_accuracy", "1.0")] * 2
    assert "training.margin" in Path("curve.svg").read_text()
    assert Path("front.png").read_bytes().startswith(b"\x89PNG")


def test_devices_from_files(tmp_path):
    (steps := tmp_path / "steps.csv").write_text("g,set,reset\n0,0.02,0.001\n1,0.001,0.02\n")
    (mine := tmp_path / "mine.toml").write_text('[device]\nsteps = "steps.csv"\ndrift = 0.1\n')
    keys = {"training.epochs": 3, "training.pocket": False}
    arguments = ("iris", {"device.age": "1 h,1 y", "device": f"none,{mine}"}, 1, keys)
    rows = here(*arguments).rows
    assert [row["pulses"] for row in rows[::2]] == [0, 0]
    lesson = emulator.build("iris", keys | {"device": str(mine), "device.age": "1 y"}).train()
    assert rows[3]["pulses"] == lesson.pulses > 0
    assert rows[3]["test_accuracy"] == pytest.approx(lesson.test_accuracy)
    before = plan_sweep(*arguments).points
    steps.write_text(steps.read_text().replace("0.02", "0.03"))
    pairs = zip(before, plan_sweep(*arguments).points, strict=True)
    assert [old.fingerprint == new.fingerprint for old, new in pairs] == [True, False] * 2


def test_a_plugins_rule_and_source_reach_the_workers(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(
        "import emulator\n"
        "from hardware_models.rules.forced import forced\n"
        "def make(wired): return forced(wired)\n"
        "def read(path): return [([int(c)], c < '5') for c in path.read_text()]\n"
        "emulator.add_rule('mine', lambda wired: make(wired))\n"
        "emulator.add_source('.digits', read)\n"
    )
    (data := tmp_path / "a.digits").write_text("19283")
    arguments = ({"training": {"data": data, "epochs": 4}}, {"training.rule": "mine,forced"})
    with mock.patch.dict(PERCEPTRON_RULES), mock.patch.dict(READERS):
        emulator.load_plugin(plugin)
        plan = plan_sweep(*arguments)
        emulator.load_plugin(plugin)
        assert plan_sweep(*arguments).points == plan.points
        plugin.write_text(plugin.read_text().replace("'5'", "'3'"))
        assert plan_sweep(*arguments).points[0].fingerprint != plan.points[0].fingerprint
    assert [row["corrections"] for row in run_sweep(plan, workers=1).rows] == [20, 20]


def test_arrays_as_data():
    frames = np.random.default_rng(0).normal(size=(80, 3))
    labels = np.where(frames[:, 0] > frames[:, 1], "left", "right")
    data, test = (frames[:50], labels[:50]), (frames[50:], labels[50:])
    (row,) = emulator.sweep({}, data=data, test=test).rows
    lesson = emulator.build({}).train(*data, test=test)
    assert (row["cycles"], row["test_accuracy"]) == pytest.approx(
        (lesson.cycles, lesson.test_accuracy)
    )


@pytest.mark.parametrize("name", bundled_sweeps())
def test_a_bundled_sweep_shows_its_effect(name):
    plan = plan_sweep(name, seeds=1)
    assert not any(setting.refusal for setting in plan.settings)
    key, ends = plan.keys[0], {}
    for point in plan.points:
        ends.setdefault(point.setting.values[key], point)
    first, *_, last = ends.values()
    scores = [run_point(point)[plan.measure or "test_accuracy"] for point in (first, last)]
    worse, better = scores if name in ("weight-bits", "a-units") else scores[::-1]
    assert better > worse + 0.1


def is_separable(points, labels):
    signed = points * np.where(labels, 1.0, -1.0)[:, None]
    zeros, ones = np.zeros(points.shape[1]), np.ones(len(points))
    return optimize.linprog(zeros, -signed, -ones, bounds=(None, None)).success


def test_covers_formula_counts_the_separable_labellings():
    points = np.random.default_rng(0).normal(size=(6, 3))[:, :2]
    found = [is_separable(points, each) for each in itertools.product([0, 1], repeat=6)]
    assert np.mean(found) == separable_share(6, 2)
    assert separable_share(20, 10) == 0.5


def test_capacity_is_covers():
    found = here("capacity", {"stimuli.count": [7, 10, 13], "retina.shape": [[5]]}, 120)
    for each, count in zip(found.means(), [7, 10, 13], strict=True):
        assert stats.binomtest(round(120 * each.mean), 120, separable_share(count, 5)).pvalue > 0.01
    separable, learnt = [], []
    for row in found.rows[120:240]:
        keys = {key: row[key] for key in ("stimuli.count", "retina.shape", "seed")}
        program = emulator.build("random-points", keys).program
        batch = training_stimuli(program, program.stimuli).whole
        separable.append(is_separable(batch.frames, batch.labels == 1))
        learnt.append(row["converged"])
    missed = np.array(separable) - np.array(learnt)
    assert missed.min() == 0 and missed.sum() <= 3  # those too narrow for the passes allowed

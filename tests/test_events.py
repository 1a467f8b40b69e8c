"""Event cameras."""

import numpy as np
import pytest

import emulator
from emulator.sensors.opening import Opener

TONIC = np.dtype([("x", int), ("y", int), ("t", int), ("p", int)])


def opened(given, **keys):
    return Opener(emulator.build({}, keys).program).open(given)


def random_events(count=5000):
    rng = np.random.default_rng(0)
    events = np.zeros(count, TONIC)
    events["x"], events["y"] = rng.integers(0, 13, count), rng.integers(0, 8, count)
    events["t"], events["p"] = (
        77 + np.sort(rng.integers(0, 300_000, count)),
        rng.choice([-1, 1], count),
    )
    return events


@pytest.mark.parametrize("polarity", ["keep", "merge"])
@pytest.mark.parametrize("window", ["1 ms", 33])
def test_every_event_is_binned_or_counted(polarity, window):
    events = random_events()
    source = opened(
        events,
        **{
            "sensor.window": window,
            "sensor.polarity": polarity,
            "sensor.resolution": [12, 8],
            "retina.shape": [4, 4],
        },
    )
    frames = source.read_all().frames
    seen = events[events["x"] < 12]
    number = np.arange(len(seen)) // 33 if window == 33 else (seen["t"] - events["t"][0]) // 1000
    expected = np.zeros((number[-1] + 1, 4, 4, 2), int)
    np.add.at(expected, (number, seen["y"] // 2, seen["x"] // 3, (seen["p"] + 1) // 2), 1)
    assert frames.tolist() == (expected if polarity == "keep" else expected.sum(3)).tolist()
    assert dict(source.events) == {"binned": len(seen), "dropped": len(events) - len(seen)}


def test_a_hot_pixel_does_not_blank_the_retina():
    events = np.array([(0, 0, t, 1) for t in range(1000)] + [(1, 1, 1000, 1)], TONIC)
    machine, lit = emulator.build({"sensor": {"polarity": "merge"}}), []
    machine.train([(events, "hot"), (events[-1:], "calm")])
    report = machine.stream(
        events, on_answers=lambda timed: lit.extend(timed.lines.levels().tolist())
    )
    assert (lit, report.recordings[0].answer) == ([[1, 0, 0, 1]], "hot")


def test_a_corrupt_timestamp_is_refused_quickly():
    with pytest.raises(emulator.InputError, match="blank frames"):
        opened(np.array([(0, 0, 0, 1), (0, 0, 2**60, 1)], TONIC)).read_all()


def test_the_n_mnist_format(tmp_path):
    (tmp_path / "a.bin").write_bytes(bytes([3, 5, 0x80, 0, 1, 33, 0, 0x7F, 0xFF, 0xFF]))
    batch = opened(tmp_path / "a.bin", **{"sensor.window": 1}).read_all()
    assert (np.argwhere(batch.frames).tolist(), batch.times.tolist()) == (
        [[0, 5, 3, 1], [1, 0, 33, 0]],
        [1, 2**23 - 1],
    )


@pytest.mark.parametrize(
    ("path", "resolution", "events", "microseconds"),
    [
        ("aedat4/sample.aedat4", (320, 240), 111_954, 590_000),
        ("event-stream/dvs.es", (320, 240), 473_225, 1_000_000),
        ("prophesee/evt2.raw", (640, 480), 521_252, 96_000),
        ("prophesee/evt3_sample.raw", (1280, 720), 219_596, None),
        ("prophesee/evt3_test_pedestrians.raw", (1280, 720), 5000, None),
    ],
)
def test_real_recordings(data, path, resolution, events, microseconds):
    source = opened(
        data / path, **{"retina.shape": [24, 32], "retina.bits": 16, "sensor.window": 1000}
    )
    batch = source.read_all()
    assert (source.layout.resolution, batch.frames.sum(), dict(source.events)) == (
        resolution,
        events,
        {"binned": events, "dropped": 0},
    )
    assert microseconds is None or batch.spans.sum() == pytest.approx(microseconds, rel=0.01)
    assert "pedestrians" not in path or batch.times[-1] == 5_885_714


def test_n_mnist(command, data):
    archive = data / "n-mnist.tar.gz"
    result = command("train", "n-mnist", "--data", archive, "--out", "n.run", "--json").json
    assert (result["train"]["recordings"], result["test"]["recordings"]) == (1000, 100)
    assert result["test"]["recording_accuracy"] >= 0.85
    streamed = command("stream", "n.run", archive, "--json").json
    assert streamed["events"] == {"binned": 385_596, "dropped": 0}
    assert (streamed["accuracy"], streamed["recording_accuracy"]) == (
        result["test_accuracy"],
        result["test"]["recording_accuracy"],
    )
    print(streamed["accuracy"], streamed["recording_accuracy"])

import numpy as np
import pytest

import emulator
from hardware_models.front_end import FrontEnd

STEPS = 2**14


def sensed(frames, seed=0, **keys):
    """The values that the converters see, from 0 to 1."""
    program = {
        "seed": seed,
        "retina": {"code": "level", "bits": 14, "range": [0, 1]},
        "sensor": keys,
        "training": {"classes": [0, 1]},
    }
    levels = []
    emulator.build(program).stream(
        frames, on_answers=lambda timed: levels.append(timed.lines.levels())
    )
    return np.concatenate(levels) / STEPS


def test_read_noise_is_gaussian_seeded_and_the_same_in_any_batches():
    frames = np.full((500, 100), 0.5)
    noisy = sensed(frames, read_noise=0.05)
    assert (noisy.mean(), noisy.std()) == pytest.approx((0.5, 0.05), abs=0.001)
    assert np.mean(np.abs(noisy - 0.5) < 0.05) == pytest.approx(0.6827, abs=0.01)
    assert (noisy[:9] == sensed(iter(frames[:9]), read_noise=0.05)).all()
    assert (noisy != sensed(frames, seed=1, read_noise=0.05)).mean() > 0.99


def test_dead_and_stuck_cells_and_gains_stay_put():
    values = sensed(np.full((3, 2000), 0.5), dead=0.1, stuck=0.05, gain_spread=0.1)
    assert (values == values[0]).all()
    dead, stuck = values[0] == 0, values[0] == 1 - 1 / STEPS
    assert (dead.sum(), stuck.sum()) == (200, 100)
    assert values[0, ~dead & ~stuck].std() == pytest.approx(0.05, rel=0.05)


def test_lag_is_a_first_order_response():
    values = sensed(iter([[0.25]] + [[0.75]] * 9), rate="1 kHz", lag="4 ms")
    assert values[:, 0] == pytest.approx(0.75 - 0.5 * np.exp(-np.arange(10) / 4), abs=1 / STEPS)


@pytest.mark.parametrize(("window", "bands"), [(2, 1), (64, 8), (100, 5), (16_384, 3)])
def test_the_front_end_against_numpy(window, bands):
    levels = np.random.default_rng(window).integers(0, 2**16, (3, window, 2))
    front_end = FrontEnd(window, 2, rms=True, peak=True, bands=bands, lanes=1)
    features = front_end.features(levels.reshape(3, -1)).reshape(3, 2, -1)
    x = (levels - levels.sum(1, keepdims=True) // window).transpose(0, 2, 1)
    assert (features[..., 0] == np.sqrt((x * x).sum(2) // window).astype(int)).all()
    assert (features[..., 1] == np.abs(x).max(2)).all()
    points = front_end.points
    power = np.abs(np.fft.rfft(x, points)[..., 1:]) ** 2
    expected = np.sqrt(
        2 * np.add.reduceat(power, np.arange(bands) * (points // 2) // bands, 2) / points / window
    )
    np.testing.assert_allclose(features[..., 2:], expected, rtol=1e-4, atol=1.5)


def test_the_front_end_has_its_own_cycles():
    lesson = emulator.build("vibration", {"front_end.lanes": 4}).train()
    front_end, row = 2 * (512 // 4 + (128 * 8 + 128) // 4), 32
    assert lesson.cycles == lesson.frames * (front_end + 1 + row + 1) + lesson.corrections * row

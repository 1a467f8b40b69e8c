"""Single parts against formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardware_models import noise
from hardware_models.lens import focus
from hardware_models.plugboard import Plugboard, dark_line
from hardware_models.retina import Retina
from hardware_models.signals import Signals
from tests.model import retina_lines


@given(
    st.sampled_from(["level", "thermometer"]),
    st.sampled_from([1, 1, 2, 7]),
    st.sampled_from([1, 63, 64, 65, 130]),
    st.sampled_from([np.uint8, np.int16, np.float32, np.float64]),
    st.integers(0, 1000),
)
def test_every_form_of_the_retina_follows_the_formula(code, bits, cells, kind, seed):
    rng = np.random.default_rng(seed)
    low = rng.integers(-300, 900, cells) / 3
    high = low + rng.integers(1, 900, cells) / 3
    frames = (rng.integers(0, 768, (5, cells)) / 3).astype(kind)
    retina = Retina(code, low, high, np.full(cells, bits))
    lines = retina.signals_for(frames)
    outside = retina.convert(frames, lines.rows)
    ranges = list(zip(low.tolist(), high.tolist(), strict=True))
    assert lines.levels().tolist() == [
        retina_lines(frame, code, bits, ranges) for frame in frames.tolist()
    ]
    assert outside == ((frames < low) | (frames > high)).sum()


@pytest.mark.parametrize("peak", [1, 12, 3000, 10**8, 10**12])
def test_a_units_on_every_width_of_level(peak):
    rng = np.random.default_rng(peak)
    inputs, out = Signals.of_levels(150, 70, peak), Signals.on_off(150, 99)
    inputs.rows[:] = levels = rng.choice([-peak, 0, 1, peak], (150, 70))
    for threshold in (-(2**62), -peak, 0, 1, 10 * peak, 2**62):
        board = Plugboard.at_random(np.uint64(1), 99, 70, 6, 4, threshold)
        board.associate(inputs, out)
        drive = levels[:, board.wires[:, :6]].sum(2) - levels[:, board.wires[:, 6:]].sum(2)
        assert (out.levels() == (drive >= threshold)).all()


def test_wires_are_distinct_and_even():
    wires = Plugboard.at_random(noise.stream_key(1, "wiring"), 20_000, 40, 5, 5, 1).wires
    assert (np.diff(np.sort(wires)) > 0).all()
    counts = np.bincount(wires.ravel())
    assert len(counts) == 40
    assert np.abs(counts - 5000).max() < 4 * np.sqrt(5000)


def test_noise_is_splitmix64():
    def mix(key, index):
        bits = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    key = noise.stream_key(5, "order")
    expected = [[(mix(mix(int(key), e), c) >> 11) / 2**53 for c in range(3)] for e in (7, 8)]
    assert noise.uniform(key, 2, 3, first=7).tolist() == expected


def test_every_order_is_as_likely():
    orders, counts = np.unique(
        noise.permutations(np.uint64(3), 24_000, 4), axis=0, return_counts=True
    )
    assert (np.sort(orders) == [0, 1, 2, 3]).all()
    assert len(orders) == 24
    assert np.abs(counts - 1000).max() < 4 * np.sqrt(1000)


@given(*[st.integers(1, 12)] * 4, st.sampled_from([(), (2,)]))
def test_the_lens_averages_over_area(height, width, rows, columns, channels):
    pictures = np.random.default_rng(0).random((2, height, width, *channels))
    fine = pictures.repeat(rows, 1).repeat(columns, 2)
    expected = fine.reshape(2, rows, height, columns, width, *channels).mean((2, 4))
    np.testing.assert_allclose(focus(pictures, rows, columns), expected)


@pytest.mark.parametrize(
    ("excitatory", "inhibitory"), [(1, 0), (0, 2), (3, 4), (5, 5), (8, 7), (9, 7)]
)
def test_a_units_on_many_frames_of_on_off_lines(excitatory, inhibitory):
    levels = np.random.default_rng(excitatory).integers(0, 2, (650, 128))
    inputs = Signals(np.packbits(levels, axis=1, bitorder="little").view(np.uint64), 128, 1)
    for threshold in (-(2**62), *range(-inhibitory - 1, excitatory + 2), 2**62):
        board = Plugboard.at_random(np.uint64(1), 99, 128, excitatory, inhibitory, threshold)
        board.wires[0, 0], out = dark_line(128), Signals.on_off(650, 99)
        board.associate(inputs, out)
        heard = np.pad(levels, ((0, 0), (0, 1)))[:, board.wires]
        drive = heard[..., :excitatory].sum(2) - heard[..., excitatory:].sum(2)
        assert (out.levels() == (drive >= threshold)).all()
        assert not (out.rows[:, 1] >> np.uint64(35)).any()

"""Write programs/data/vibration.csv.gz: a made-up motor at 30 turns a second, in four states."""

import gzip
from pathlib import Path

import numpy as np

RATE, SAMPLES = 2000, 6000
# In mg: once a turn, three times a turn, and the ringing after each knock in a bearing.
STATES = {
    "healthy": (60, 15, 0),
    "imbalance": (130, 15, 0),
    "misalignment": (70, 70, 0),
    "bearing": (60, 15, 130),
}


def main() -> None:
    rng = np.random.default_rng(1)
    lines = ["time_s,radial,axial,state"]
    for number, (state, (once, thrice, knock)) in enumerate(STATES.items()):
        time = (number * SAMPLES + np.arange(SAMPLES)) / RATE
        turn = 2 * np.pi * (30 * time + 0.2 * np.sin(1.3 * time))
        load = 1 + 0.2 * np.sin(4.1 * time)
        since_knock = time % (1 / 107)
        ringing = knock * np.exp(-since_knock / 0.002) * np.sin(2 * np.pi * 710 * since_knock)
        radial = load * (once * np.sin(turn) + thrice / 2 * np.sin(3 * turn)) + ringing
        axial = load * (once / 4 * np.cos(turn) + thrice * np.sin(3 * turn + 1)) + ringing / 2
        noisy = np.rint(np.array([radial, axial]) + rng.normal(0, 30, (2, SAMPLES))).astype(int)
        lines += [f"{t:.4f},{r},{a},{state}" for t, r, a in zip(time, *noisy, strict=True)]
    target = Path(__file__).parents[1] / "programs/data/vibration.csv.gz"
    target.write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))


if __name__ == "__main__":
    main()

"""Streams beside plain `predict`; the cost of idle cycles; memory against length."""

from functools import partial

import numpy as np

import emulator
from benchmarks.reference_job import PROGRAM, images_and_labels
from benchmarks.timing import best_seconds, data_folder, peak_memory

_SCENE = """
import emulator
machine = emulator.build("letters")
machine.train()
settings = {{"scene.frames": {frames}, "sensor.rate": "3 MHz"}}
machine.stream("scene", learn={learn}, settings=settings)
"""


def main() -> None:
    images, labels = images_and_labels(data_folder(__doc__))
    machine = emulator.build(PROGRAM)
    machine.train(images, labels)
    loads = {
        f"{kind} at {rate}": {"sensor.rate": rate, "sensor.arrivals": kind}
        for kind in ("periodic", "poisson")
        for rate in ("2 MHz", "3 MHz", "30 MHz")
    }
    streams = {name: partial(machine.stream, images, settings=keys) for name, keys in loads.items()}
    seconds = best_seconds({"predict": partial(machine.predict, images), **streams}, rounds=15)
    for name, job in streams.items():
        print(
            f"{name} ({job().dropped / len(images):.1%} dropped): "
            f"{seconds['predict'] / seconds[name]:.0%} of predict's speed"
        )

    hour = np.concatenate([images, images])[: 30 * 3600]
    clocks = {
        clock: partial(machine.stream, hour, settings={"clock.frequency": clock})
        for clock in ("1 GHz", "2 kHz")
    }
    seconds = best_seconds({**clocks, "event": partial(clocks["1 GHz"], engine="event")}, rounds=2)
    print(
        f"an hour at 30 Hz on 1 GHz: {seconds['1 GHz']:.3f} s, "
        f"{seconds['1 GHz'] / seconds['2 kHz']:.2f}× that on 2 kHz; event engine "
        f"{seconds['event']:.2f} s"
    )

    for learn in (False, True):
        _, short, long = (
            peak_memory(_SCENE.format(learn=learn, frames=n)) for n in (10, 10**6, 10**7)
        )
        print(
            f"peak memory, learn={learn}: 10 million frames take {long / short:.3f}× that of 1 "
            "million"
        )


if __name__ == "__main__":
    main()

"""How long `timing` takes; a pipelined machine's emulation beside the unpipelined one's."""

from functools import partial

import emulator
from benchmarks.reference_job import PROGRAM, images_and_labels
from benchmarks.timing import best_seconds, data_folder

_SIZES = {
    "textbook": {},
    "letters": {},
    "vibration": {},
    "mnist": {},
    "mnist, 100,000 A-units": {"association.units": 100_000},
    "mnist, 8 million A-units, 10,000 classes": {
        "association.units": 8 * 10**6,
        "training.classes": list(range(10_000)),
    },
    "mnist, 4096×4096 retina": {"retina.shape": [4096, 4096]},
}


def main() -> None:
    def analyse(name: str) -> None:
        emulator.timing(emulator.build(name.partition(",")[0], _SIZES[name]))

    for name, taken in best_seconds({name: partial(analyse, name) for name in _SIZES}, 3).items():
        print(f"timing {name}: {taken:.3f} s")
    images, labels = images_and_labels(data_folder(__doc__))

    def train(engine: str, learning: str | None) -> None:
        keys = {"pipeline.learning": learning}
        emulator.build(PROGRAM, keys).train(images, labels, engine=engine)

    for engine in ("burst", "event"):
        jobs = {str(each): partial(train, engine, each) for each in (None, "wait", "stale")}
        seconds = best_seconds(jobs, 5)
        for name in ("wait", "stale"):
            print(f"{engine}, {name}: {seconds['None'] / seconds[name]:.2f}× the unpipelined speed")


if __name__ == "__main__":
    main()

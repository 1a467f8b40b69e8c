"""The `ice40` technology beside yosys and nextpnr, on machines that it was not fitted to."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import optimize

from benchmarks.ice40_machines import Built, build, size_of
from emulator.costs.dimensions import Dimensions
from emulator.costs.estimates import Estimate, circuit_of
from emulator.costs.technology import Number, Technology, read_technology

FITTED_ON, TESTED_ON = range(112), range(200, 212)
# Plausible numbers for 4-input look-up tables. The fit is pulled gently toward them.
_GUESSES = {
    "area": {"register_": 1, "fed_register": 0.1, "gate": 0.7, "mux": 0.8, "adder": 1.2}
    | {"comparator": 1.2, "counter": 2, "control": 50},
    "delay": {"register_": 1.5, "memory": 3, "gate": 0.8, "xor": 0.8, "mux": 0.8, "carry": 0.15}
    | {"and_or": 0.8, "counter": 1.2, "buffer": 0.5, "wire": 0.02},
}
_PULL = 0.08


def predicted(size: Dimensions, technology: Technology) -> Built:
    circuit = circuit_of(size, technology)
    estimate = Estimate(circuit)
    cells = round(sum(estimate.areas.values()), 6)
    return Built(estimate.critical_path.max_clock_hz, cells, circuit.blocks())


def fitted(technology: Technology, table: str, machines: dict[int, Built]) -> Technology:
    sizes, guesses = list(map(size_of, machines)), _GUESSES[table]
    column = Built._fields.index("cells" if table == "area" else "hertz")

    def scaled(logs: np.ndarray) -> Technology:
        numbers = {
            key: Number(value=guess * math.exp(log))
            for (key, guess), log in zip(guesses.items(), logs, strict=True)
        }
        return technology.model_copy(
            update={table: getattr(technology, table).model_copy(update=numbers)}
        )

    def errors(logs: np.ndarray) -> list[float]:
        trial = scaled(logs)
        pairs = zip(sizes, machines.values(), strict=True)
        misses = [math.log(predicted(size, trial)[column] / built[column]) for size, built in pairs]
        return [*misses, *(_PULL * logs)]

    return scaled(optimize.least_squares(errors, np.zeros(len(guesses)), diff_step=1e-3).x)


def print_table(technology: Technology, machines: dict[int, Built]) -> None:
    print("| machine | MHz | estimate | cells | estimate | RAM blocks | estimate |")
    print("|---" * 7 + "|")
    for seed, built in machines.items():
        size = size_of(seed)
        guess, keys = predicted(size, technology), size.program
        words = [
            f"{size.lines}×{size.level_bits}b",
            f"{size.a_units}A" * bool(size.a_units),
            f"{size.units}R {size.weight_bits}b {size.lanes}L",
            f"{keys.decision.tree_registers}T" * bool(keys.decision.tree_registers),
            keys.pipeline.learning if keys.pipeline else "",
        ]
        print(
            f"| {' '.join(filter(None, words))} | {built.hertz / 1e6:.1f} | "
            f"{guess.hertz / built.hertz - 1:+.0%} | {built.cells:,} | "
            f"{guess.cells / built.cells - 1:+.0%} | {built.blocks} | {guess.blocks} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="fit the numbers, on other machines")
    seeds = FITTED_ON if parser.parse_args().fit else TESTED_ON
    with ProcessPoolExecutor() as pool:
        machines = dict(zip(seeds, pool.map(build, seeds), strict=True))
    technology = read_technology("ice40")
    for table in _GUESSES if seeds is FITTED_ON else ():
        technology = fitted(technology, table, machines)
        print(
            table,
            {key: round(each, 3) for key, each in getattr(technology, table).values().items()},
        )
    print_table(technology, machines)


if __name__ == "__main__":
    main()

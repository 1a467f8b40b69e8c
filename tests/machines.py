"""Seeded random machines, with frames and labels for them."""

import random

from hardware_models import noise

# Each kind of machine is compiled once, so the kinds are listed and all else is drawn at random:
# code, bits, weight widths, whether there are A-units, whether the accumulator is narrowed,
# classes.
KINDS = [
    ("level", (1, 1), (2, 16), False, False, (2,)),
    ("level", (1, 1), (2, 16), True, False, (5, 9, 10)),
    ("thermometer", (1, 4), (2, 16), True, False, (3, 6)),
    ("thermometer", (1, 3), (2, 16), False, True, range(2, 13)),
    ("level", (2, 7), (2, 16), True, False, (4, 7, 8, 11, 12)),
    ("level", (2, 8), (3, 13), False, True, range(2, 13)),
    ("level", (16, 16), (25, 32), False, False, (3, 6)),
    ("direct", None, (2, 16), False, False, (2,)),
    ("direct", None, (2, 16), True, True, range(2, 13)),
]


def random_case(seed):
    """A program with every key given, frames and labels."""
    rng = random.Random(seed)
    code, bits, widths, associates, narrows, class_counts = KINDS[seed % len(KINDS)]
    cells, classes = rng.choice([2, 3, 5, 9, 63, 64, 70]), list(range(rng.choice(class_counts)))
    retina = (
        {"code": code}
        if code == "direct"
        else {"code": code, "bits": rng.randint(*bits), "range": [-1.5, 2.25]}
    )
    lines = cells * (2 ** retina["bits"] - 1) if code == "thermometer" else cells
    program = {"seed": seed, "retina": retina}
    if associates:
        excitatory = rng.randint(1, min(lines, 6))
        inhibitory = rng.randint(0, min(lines - excitatory, 6))
        lines = rng.choice([1, 7, 63, 64, 65, 130])
        program["association"] = {
            "units": lines,
            "excitatory": excitatory,
            "inhibitory": inhibitory,
            "threshold": rng.randint(-1, 3),
        }
    weight_bits, bias = rng.randint(*widths), rng.choice([True, True, False, 3, -2])
    n, half = lines + (bias is not False), 2 ** (weight_bits - 1)
    reach = rng.choice([0, 2, half])
    initial = [
        [max(-half, min(half - 1, rng.randint(-reach, reach))) for _ in range(n)]
        for _ in (classes if len(classes) > 2 else [0])
    ]
    program["decision"] = {
        "weight_bits": weight_bits,
        "lanes": rng.choice([1, 2, 3, 7, 16, n, n + 5]),
        "overflow": rng.choice(["saturate", "wrap"]),
        "bias": bias,
        "threshold": rng.choice([0, 0, 2, -3]),
        "initial": initial,
        **({"accumulator_bits": rng.randint(2, weight_bits)} if narrows else {}),
    }
    program["training"] = {
        "classes": classes,
        "step": rng.choice([1, 1, 2, 37]),
        "margin": rng.choice([0, 0, 1, 9]),
        "rivals": rng.choice(["strongest", "all"]),
        "epochs": rng.choice([1, 3, 12]),
        "shuffle": rng.random() < 0.5,
        "until": rng.choice(["pass", "streak"]),
        "pocket": rng.random() < 0.3,
    }
    draw = (lambda: rng.randint(-9, 9)) if code == "direct" else (lambda: rng.uniform(-2, 2.5))
    frames = [[draw() for _ in range(cells)] for _ in range(rng.choice([1, 4, 9, 20]))]
    return program, frames, [rng.choice(classes) for _ in frames]


def order_of(program, examples):
    if not program["training"]["shuffle"]:
        return lambda _: range(examples)
    key = noise.stream_key(program["seed"], "order")
    return lambda number: noise.permutations(key, 1, examples, number)[0].tolist()


def pipelined_case(seed):
    """Of three kinds only, as each is compiled anew for each way of learning."""
    rng = random.Random(seed)
    program, frames, labels = random_case(seed * len(KINDS) + (0, 2, 5)[seed % 3])
    program["pipeline"] = {"learning": rng.choice(["wait", "stale"])}
    program["decision"]["tree_registers"] = rng.choice([0, 0, 1, 2, 5])
    program["training"] |= {"until": "pass", "pocket": False}
    return program, frames, labels

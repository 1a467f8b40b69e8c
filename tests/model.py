"""The digital perceptron in plain Python integers. It shares no code with the emulator."""

import math
from collections import Counter


def retina_lines(frame, code, bits, ranges):
    if code == "direct":
        return list(frame)
    top = 2**bits - 1
    levels = [
        min(max(math.floor((v - lo) / (hi - lo) * 2**bits), 0), top)
        for v, (lo, hi) in zip(frame, ranges, strict=True)
    ]
    return levels if code == "level" else [int(level > t) for level in levels for t in range(top)]


class Model:
    def __init__(self, program, association=None):
        self.retina, self.keys, self.rule = (program[k] for k in ("retina", "decision", "training"))
        self.wiring = association and list(
            zip(association.excitatory.tolist(), association.inhibitory.tolist(), strict=True)
        )
        self.fires_at = association and program["association"]["threshold"]
        self.classes = self.rule["classes"]
        self.weights = [list(row) for row in self.keys["initial"]]
        self.cycle = self.frame = 0
        self.counts = Counter()
        self.writes = []  # cycle, frame, unit, address, old, new

    def inputs(self, frame):
        code, bits = self.retina["code"], self.retina.get("bits")
        x = retina_lines(frame, code, bits, [self.retina.get("range")] * len(frame))
        top = 2**bits - 1 if code == "level" else 1
        if self.wiring:
            x = [
                int(sum(x[i] for i in plus) - sum(x[i] for i in minus) >= self.fires_at)
                for plus, minus in self.wiring
            ]
            top = 1
        bias = self.keys["bias"]
        return x if bias is False else [*x, top if bias is True else bias]

    def fit(self, value, bits, counter):
        low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
        if low <= value <= high:
            return value
        self.counts[counter] += 1
        if self.keys["overflow"] == "wrap":
            return (value - low) % 2**bits + low
        return low if value < low else high

    def sums(self, x, weights):
        lanes, bits, d = self.keys["lanes"], self.keys.get("accumulator_bits"), []
        for row in weights:
            total = 0
            for start in range(0, len(x), lanes):
                total += sum(
                    w * v
                    for w, v in zip(
                        row[start : start + lanes], x[start : start + lanes], strict=True
                    )
                )
                total = self.fit(total, bits, "accumulator_overflows") if bits else total
            d.append(total - self.keys["threshold"])
        return d

    def decide(self, d):
        if len(d) == 1:
            return 0 if d[0] > 0 else 1
        self.counts["ties"] += d.count(max(d)) > 1
        return d.index(max(d))

    def changes(self, d, taught):
        c, m = self.rule["step"], self.rule["margin"]
        if len(d) == 1:
            if taught == 0:
                return {0: c} if d[0] <= m else {}
            return {0: -c} if d[0] >= -m else {}
        rivals = [j for j in range(len(d)) if j != taught and d[j] + m >= d[taught]]
        if rivals and self.rule["rivals"] == "strongest":
            rivals = [max(rivals, key=lambda j: d[j])]
        return {taught: c, **dict.fromkeys(rivals, -c)} if rivals else {}

    def row_cycles(self):
        return math.ceil(len(self.weights[0]) / self.keys["lanes"])

    def answer_cycles(self):
        return 1 + bool(self.wiring) + self.row_cycles() + self.keys.get("tree_registers", 0) + 1

    def show(self, frame, label):
        """One frame on the clock; returns the answer and whether it was corrected."""
        x = self.inputs(frame)
        d = self.sums(x, self.weights)
        answer = self.classes[self.decide(d)]
        self.cycle += self.answer_cycles()
        changes = {} if label is None else self.changes(d, self.classes.index(label))
        self.update(changes, x)
        self.frame += 1
        return answer, bool(changes)

    def update(self, changes, x):
        writes = []
        for unit, gain in changes.items():
            for address, level in enumerate(x):
                if level:
                    old = self.weights[unit][address]
                    new = self.weights[unit][address] = self.fit(
                        old + gain * level, self.keys["weight_bits"], "weight_overflows"
                    )
                    writes.append(
                        (
                            self.cycle + address // self.keys["lanes"],
                            self.frame,
                            unit,
                            address,
                            old,
                            new,
                        )
                    )
        self.writes += sorted(writes)
        self.counts["writes"] += len(writes)
        self.counts["corrections"] += bool(changes)
        self.cycle += self.row_cycles() * bool(changes)

    def predict(self, frames, weights):
        counts = self.counts.copy()
        answers = [self.classes[self.decide(self.sums(self.inputs(f), weights))] for f in frames]
        self.counts = counts
        return answers

    def train(self, frames, labels, order_of_pass):
        """Returns why it stopped and after how many passes; leaves the weights in `answering`."""
        states, passed, best = [str(self.weights)], set(), -1
        self.answering = self.weights
        for epoch in range(1, self.rule["epochs"] + 1):
            clean, streak = True, False
            for example in order_of_pass(epoch - 1):
                _, corrected = self.show(frames[example], labels[example])
                passed = set() if corrected else passed | {example}
                clean &= not corrected
                if streak := self.rule["until"] == "streak" and len(passed) == len(frames):
                    break
            if self.rule["pocket"]:
                score = sum(
                    a == b for a, b in zip(self.predict(frames, self.weights), labels, strict=True)
                )
                if score > best:
                    best, self.answering = score, [list(row) for row in self.weights]
            if clean or streak:
                return "converged", epoch
            if not self.rule["shuffle"] and str(self.weights) in states:
                return "cycling", epoch
            states.append(str(self.weights))
        return "epoch-limit", self.rule["epochs"]


def stream_cycle_by_cycle(model, frames, labels, arrivals, queue, when_full):
    """Rows of frame, answer, arrival, start, decide, corrected; then peak, stalled and end."""
    rows, waiting, offered, free_at, peak, stalled = [], [], 0, 0, 0, 0
    offset = model.cycle

    def start(frame, now):
        model.cycle = offset + now
        answer, corrected = model.show(frames[frame], labels[frame])
        rows.append(
            (frame, answer, arrivals[frame], now, now + model.answer_cycles() - 1, corrected)
        )
        return model.cycle - offset

    now = -1
    while True:
        now += 1
        if waiting and free_at <= now:
            free_at = start(waiting.pop(0), now)
        while offered < len(frames) and arrivals[offered] <= now:
            if free_at <= now:
                free_at = start(offered, now)
            elif len(waiting) < queue:
                waiting.append(offered)
            elif when_full == "stall":
                stalled += 1
                break
            elif when_full == "drop-oldest" and waiting:
                waiting = [*waiting[1:], offered]
            offered += 1
            peak = max(peak, len(waiting))
        if offered == len(frames) and not waiting:
            return rows, peak, stalled, max(free_at, now)

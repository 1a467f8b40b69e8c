"""Fixed-point layers in plain Python integers, for direct inputs. It shares no emulator code."""

import math
from collections import Counter


class Layer:
    def __init__(self, keys, point, weights, connected):
        self.keys, self.point, self.w, self.connected = keys, point, weights, connected
        self.fraction = keys["fraction_bits"]
        self.k = math.ceil(max(1, *map(sum, connected)) / keys["lanes"])
        self.half = 0 if keys["rounding"] == "truncate" else 1

    def rounded(self, value, bits):
        return (2 * value + self.half * 2**bits) // 2 ** (bits + 1)


class NetworkModel:
    """`machine` gives only the first weights, and which of them exist."""

    def __init__(self, program, machine):
        self.point, self.highest = (
            program["signals"]["fraction_bits"],
            2 ** (program["signals"]["bits"] - 1) - 1,
        )
        self.one, self.layers, self.first_units = 2**self.point, [], []
        weights, core = machine.history.at(-1), machine.hardware.core
        for keys, region in zip(program["layers"], core.regions, strict=True):
            own = region.rows, slice(region.inputs)
            self.layers.append(
                Layer(keys, self.point, weights[own].tolist(), core.exists()[own].tolist())
            )
            self.first_units.append(region.first_unit)
        self.cycle, self.frame, self.writes, self.counts = 0, 0, [], Counter()

    def activate(self, layer, total, fraction):
        """The output, and the slope with 20 fraction bits."""
        kind = layer.keys["activation"]
        if kind in ("threshold", "sign"):
            return self.one if total > 0 else -self.one * (kind == "sign"), 2**20
        s = layer.rounded(total, fraction)
        if kind == "identity":
            return max(-self.highest, min(self.highest, s)), 2**20
        slope = layer.keys["slope"]
        t = max(-2048, min(2047, math.floor(s / self.one * slope * 256 + 0.5))) / 256
        logistic = 1 / (1 + math.exp(-t))
        scale, lift = (2, 1) if kind == "bipolar" else (1, 0)
        steepness = scale * logistic * (1 - logistic) * slope
        return round((scale * logistic - lift) * self.one), round(steepness * 2**20)

    def adjust(self, place, rows, start):
        """`rows` gives each unit's gain, with 24 fraction bits, and its signals."""
        layer, writes = self.layers[place], []
        half = 2 ** (layer.keys["weight_bits"] - 1)
        for unit, (gain, signals) in rows.items():
            wired = [a for a, is_there in enumerate(layer.connected[unit]) if is_there]
            for turn, address in enumerate(wired):
                product = gain * signals[address]
                asked = layer.rounded(product, 24 + self.point - layer.fraction)
                self.counts["lost_updates"] += product != 0 and asked == 0
                if asked:
                    old = layer.w[unit][address]
                    wrapped, held = (
                        (old + asked + half) % (2 * half) - half,
                        max(-half, min(half - 1, old + asked)),
                    )
                    new = layer.w[unit][address] = (
                        wrapped if layer.keys["overflow"] == "wrap" else held
                    )
                    self.counts["weight_overflows"] += new != old + asked
                    cycle = start + turn // layer.keys["lanes"]
                    writes.append(
                        (cycle, self.frame, self.first_units[place] + unit, address, old, new)
                    )
        self.writes += sorted(writes)

    def show(self, frame, label):
        """Returns the answer, or the last layer's outputs."""
        self.cycle += 1
        rule = self.layers[-1].keys["rule"]
        answer = getattr(self, "_taught" if rule in ("delta", "backprop") else f"_{rule}")(
            [value * self.one for value in frame], label
        )
        self.frame += 1
        return answer

    def _forward(self, x):
        seen = []
        for layer in self.layers:
            x = [*x, self.one][: len(layer.w[0])]
            sums = [sum(w * v for w, v in zip(row, x, strict=True)) for row in layer.w]
            y, slopes = zip(
                *(self.activate(layer, total, layer.fraction) for total in sums), strict=True
            )
            seen.append((x, sums, y, slopes))
            x, self.cycle = y, self.cycle + layer.k + 1
        self.cycle += 1
        return seen

    def _taught(self, x, label):
        seen, last = self._forward(x), self.layers[-1]
        _, sums, y, _ = seen[-1]
        answer = int(sums[0] <= 0) if len(sums) == 1 else sums.index(max(sums))
        if label is None:
            return answer
        low = 0 if last.keys["activation"] in ("logistic", "threshold") else -self.one
        errors = [(self.one if unit == label else low) - out for unit, out in enumerate(y)]
        if max(map(abs, errors)) <= round(last.keys["tolerance"] * self.one):
            return answer
        errors, limit = [error * 2 ** (20 - self.point) for error in errors], 2**26
        for place in reversed(range(len(self.layers))):
            layer, (inputs, _, _, slopes) = self.layers[place], seen[place]
            deltas = [
                max(-limit, min(limit, (max(-limit, min(limit, error)) * slope + 2**19) >> 20))
                for error, slope in zip(errors, slopes, strict=True)
            ]
            passes_back = (
                place and layer.keys["rule"] == self.layers[place - 1].keys["rule"] == "backprop"
            )
            if passes_back:
                errors = [
                    sum(
                        (2 * d * row[a] + 2**layer.fraction) >> layer.fraction + 1
                        for d, row in zip(deltas, layer.w, strict=True)
                    )
                    for a in range(len(self.layers[place - 1].w))
                ]
                self.cycle += layer.k + 1
            rate = round(layer.keys["rate"] * 2**24)
            self.adjust(
                place,
                {u: ((rate * d + 2**19) >> 20, inputs) for u, d in enumerate(deltas)},
                self.cycle,
            )
            self.cycle += layer.k
            if not passes_back:
                break
        return answer

    def _sanger(self, x, _, alone=False):
        ((x, _, y, _),), layer, rows, left = self._forward(x), self.layers[0], {}, x
        for unit, row in enumerate(layer.w):
            taken = [(2 * y[unit] * w + 2**layer.fraction) >> layer.fraction + 1 for w in row]
            left = [
                max(-self.highest, min(self.highest, a - b))
                for a, b in zip(x if alone else left, taken, strict=True)
            ]
            rows[unit] = round(layer.keys["rate"] * 2**24) * y[unit] >> self.point, left
        self.adjust(0, rows, self.cycle + layer.k)
        self.cycle += 2 * layer.k
        return [value / self.one for value in y]

    def _oja(self, x, label):
        return self._sanger(x, label, alone=True)

    def _competitive(self, x, _):
        layer = self.layers[0]
        apart = [
            [v - (w >> layer.fraction - self.point) for v, w in zip(x, row, strict=False)]
            for row in layer.w
        ]
        distances = [
            sum(d * d for d, is_there in zip(gaps, wires, strict=False) if is_there)
            for gaps, row, wires in zip(apart, layer.w, layer.connected, strict=True)
            if row[-1]
        ]
        winner, spare = distances.index(min(distances)) if distances else -1, len(distances)
        self.cycle += layer.k + 2
        if spare < len(layer.w) and min(distances, default=1):
            self.adjust(0, {spare: (2**24, [*apart[spare], self.one])}, self.cycle)
        else:
            self.adjust(
                0, {winner: (round(layer.keys["rate"] * 2**24), [*apart[winner], 0])}, self.cycle
            )
        self.cycle += layer.k
        return winner

    def _hebb(self, x, _):
        layer, state = self.layers[0], list(x)
        for _ in range(layer.keys["steps"]):
            sums = [sum(w * v for w, v in zip(row, state, strict=True)) for row in layer.w]
            before, self.cycle = state, self.cycle + layer.k + 1
            state = [
                self.activate(layer, total, 0)[0] if total else old
                for total, old in zip(sums, state, strict=True)
            ]
            if state == before:
                break
        self.cycle += 1
        rate = round(layer.keys["rate"] * 2**24)
        self.adjust(
            0, {unit: (rate * value >> self.point, x) for unit, value in enumerate(x)}, self.cycle
        )
        self.cycle += layer.k
        return [value / self.one for value in state]

    @property
    def weights(self):
        widest = max(len(layer.w[0]) for layer in self.layers)
        return [row + [0] * (widest - len(row)) for layer in self.layers for row in layer.w]

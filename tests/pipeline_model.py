"""A pipelined perceptron, clock edge by clock edge: each cycle reads and writes `lanes` words."""

from types import SimpleNamespace

from tests.model import Model


class PipelineModel(Model):
    def __init__(self, program, association=None):
        super().__init__(program, association)
        self.is_stale = program["pipeline"].get("learning") == "stale"
        self.slots = [None] * (1 + bool(self.wiring))  # latch and associate
        self.later, self.done = [], []

    @property
    def has_room(self):
        return self.slots[0] is None

    @property
    def is_empty(self):
        return not any(self.slots) and not self.later

    def enter(self, frame, label, ticket=None):
        self.slots[0] = SimpleNamespace(
            x=self.inputs(frame),
            label=label,
            number=self.frame,
            ticket=ticket,
            entered=self.cycle,
            totals=[0] * len(self.weights),
            age=0,
            changes=None,
        )
        self.frame += 1

    def tick(self):
        k, lanes = self.row_cycles(), self.keys["lanes"]
        deciding = k + self.keys.get("tree_registers", 0)
        for job in (job for job in self.later if job.age < k):  # reads come before writes
            addresses = range(job.age * lanes, min(len(job.x), (job.age + 1) * lanes))
            for unit, row in enumerate(self.weights):
                total = job.totals[unit] + sum(row[a] * job.x[a] for a in addresses)
                bits = self.keys.get("accumulator_bits")
                job.totals[unit] = self.fit(total, bits, "accumulator_overflows") if bits else total
        for job in list(self.later):
            if job.age == deciding:
                d = [total - self.keys["threshold"] for total in job.totals]
                job.answer, job.decided = self.classes[self.decide(d)], self.cycle
                job.changes = (
                    {} if job.label is None else self.changes(d, self.classes.index(job.label))
                )
                self.counts["corrections"] += bool(job.changes)
            elif job.age > deciding:
                self._write(job, (job.age - deciding - 1) * lanes, lanes)
            if job.age == deciding + k * bool(job.changes):
                self.later.remove(job)
                self.done.append(job)
            job.age += 1
        self.cycle += 1
        holds = any(
            job.age < k or (job.label is not None and not self.is_stale) for job in self.later
        )
        if self.slots[-1] and not holds:
            self.later.append(self.slots[-1])
            self.slots[-1] = None
        if self.slots[-1] is None:
            self.slots = [None, *self.slots[:-1]]

    def _write(self, job, first, lanes):
        for unit, gain in sorted(job.changes.items()):
            for address, level in list(enumerate(job.x))[first : first + lanes]:
                if level:
                    old = self.weights[unit][address]
                    new = self.fit(old + gain * level, self.keys["weight_bits"], "weight_overflows")
                    self.weights[unit][address] = new
                    self.writes.append((self.cycle, job.number, unit, address, old, new))
                    self.counts["writes"] += 1

    def one_pass(self, frames, labels):
        waiting = list(zip(frames, labels, strict=True))
        while waiting or not self.is_empty:
            if waiting and self.has_room:
                self.enter(*waiting.pop(0))
            self.tick()

    def stream(self, frames, labels, arrivals, queue, when_full):
        """Rows of frame, answer, start and decide cycle."""
        waiting, offered = [], 0
        while offered < len(frames) or waiting or not self.is_empty:
            if waiting and self.has_room:
                self.enter(frames[waiting[0]], labels[waiting[0]], waiting.pop(0))
            while offered < len(frames) and arrivals[offered] <= self.cycle:
                if self.has_room:
                    self.enter(frames[offered], labels[offered], offered)
                elif len(waiting) < queue:
                    waiting.append(offered)
                elif when_full == "stall":
                    break
                elif when_full == "drop-oldest" and waiting:
                    waiting = [*waiting[1:], offered]
                offered += 1
            self.tick()
        return sorted((job.ticket, job.answer, job.entered, job.decided) for job in self.done)

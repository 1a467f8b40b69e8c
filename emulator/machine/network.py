"""A core that is a list of fixed-point layers."""

from typing import Literal, NamedTuple

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_memory
from emulator.machine.core import Region, Rerun
from emulator.machine.formats import require_formats
from emulator.machine.intake import Intake
from emulator.machine.layers import Board, Wired, buffer_for, window_of
from emulator.machine.plans import Plan, plans_for
from emulator.machine.rules import Task, forward_tasks, learning_tasks
from emulator.machine.schedule import Parts, Ports, Stage
from emulator.program.schema import Program
from hardware_models.combiners import WINNING_SUM
from hardware_models.decision import DECIDE_CYCLES, Comparator
from hardware_models.input_bus import InputBus
from hardware_models.kernels import Part
from hardware_models.linking import linked
from hardware_models.readout import ClassTargets, Clearing, Errors, Tap, WinnerAnswer
from hardware_models.rules.trial import Trials
from hardware_models.scaler import SCALE_BITS, Scaler
from hardware_models.signals import Signals
from hardware_models.vectors import Array, aligned_zeros, narrowest, padded
from hardware_models.wires import FrameCounter
from hardware_models.write_log import WriteLog

DECIDE = Stage("decide", "forward", DECIDE_CYCLES, DECIDE_CYCLES)
_WORK_A_REGISTER, _WORK_A_UNIT = 8, 200


class Head(NamedTuple):
    """A layer whose results are reported: its classes' sums, its winner's sum, or its outputs."""

    place: int
    kind: Literal["classes", "winner", "values"]
    columns: slice


class Assembly(NamedTuple):
    stages: list[Parts]
    results: Array
    layers: list[Wired]
    frame: Array  # the count of frames before the one in hand
    passing: Parts = ()


class Network(Rerun):
    name = "network"

    def __init__(self, intake: Intake, classes: int) -> None:
        assert intake.scales
        self.intake, self.scales, self._classes = intake, intake.scales, classes
        self.plans: list[Plan] = []
        self.use(intake.program)
        kind = narrowest(max(plan.word.highest for plan in self.plans))
        self.registers = aligned_zeros(
            (sum(p.units for p in self.plans), padded(self.inputs)), kind
        )
        for plan in self.plans:
            self.registers[plan.region.rows, : plan.inputs] = plan.initial()

    def use(self, program: Program) -> None:
        earlier, self.program = self.plans, program
        self.plans = plans = plans_for(program.network, program.seed, self.intake, self._classes)
        self.regions = [plan.region for plan in plans]
        require_memory(40 * sum(plan.units for plan in plans) * self.inputs, "the weight registers")
        for plan, before in zip(plans, earlier, strict=False):
            vars(plan)["padded_connections"] = (
                before.padded_connections
            )  # a new seed must not rewire it
        require_formats(plans, self.intake)
        self.schedule = program.training.schedule or int(self.scales.counts[1])
        self.heads = _heads(plans)
        self.results = self.heads[-1].columns.stop
        self.class_units = self.heads[0].columns.stop * (self.heads[0].kind == "classes")
        self.forward = [(n, task) for n, plan in enumerate(plans) for task in forward_tasks(plan)]
        self.learning = [
            (n, task)
            for n, plan in reversed(list(enumerate(plans)))
            for task in learning_tasks(plan, plans[plan.source] if plan.source >= 0 else None)
        ]
        self.tasks = [task for _, task in self.forward]
        self.tasks += [Task(DECIDE, str(DECIDE_CYCLES), lambda _: ())]
        self.tasks += [task for _, task in self.learning] + self._trial_tasks()
        self.stages = tuple(task.stage for task in self.tasks)
        self.most_writes = 3 if self.trials else 1  # two trials and their undoing
        self._space_checkpoints()

    @property
    def work(self) -> int:
        passes = [min(10, plan.keys.steps) if plan.keys.feedback else 1 for plan in self.plans]
        each = (plan.units * (_WORK_A_REGISTER * plan.inputs + _WORK_A_UNIT) for plan in self.plans)
        return int(np.dot(passes, list(each))) * max(1, self.trials)

    @property
    def trials(self) -> int:
        tried = [plan for plan in self.plans if plan.keys.rule == "trial"]
        registers = sum(int(plan.connected.sum()) for plan in tried)
        return min(tried[-1].keys.trials, registers) if tried else 0

    def arrays(self) -> dict[str, Array]:
        drawn = (plan for plan in self.plans if plan.keys.connections == "random")
        return {f"{plan.name}.connected": plan.connected for plan in drawn} | super().arrays()

    def exists(self) -> Array:
        exists = np.zeros((self.units, self.inputs), bool)
        for plan in self.plans:
            exists[plan.region.rows, : plan.inputs] = plan.connected
        return exists

    def causes_in(self, region: Region) -> tuple[str, ...]:
        return self.plans[self.regions.index(region)].keys.rule, "recruit", "undo"

    def is_in_last_phase(self, frame: int) -> bool:
        return all(window_of(plan, self.schedule)[0] <= frame for plan in self.plans)

    def require_room_for(self, inputs: Signals) -> None:
        keys, retina = self.program.signals, self.intake.retina
        if retina.code == "direct":
            levels = inputs.rows[:, : retina.lines]
            peak = max(int(levels.max(initial=0)), -int(levels.min(initial=0)))
            if peak >> keys.bits - 1 - keys.fraction_bits:
                raise InputError(
                    f"an input of {peak:,} is past the signals' range: lower "
                    "signals.fraction_bits, or raise signals.bits"
                )

    def assemble(
        self, inputs: Signals, ports: Ports, registers: Array, log: WriteLog | None = None
    ) -> Assembly:
        keys, labels = self.program.signals, ports.labels
        board = Board(
            keys,
            self.schedule,
            registers,
            np.array([ports.first_frame - 1]),
            ports.counters,
            log or WriteLog.of(),
            np.zeros(len(registers), np.int64),
            np.zeros(len(self.plans), np.int64),
            labels is not None,
        )
        levels, fed = (
            np.zeros(padded(inputs.lines), np.int64),
            buffer_for(len(self.scales.gains), keys),
        )
        layers: list[Wired] = []
        for place, plan in enumerate(self.plans):
            source = layers[plan.source] if plan.source >= 0 else None
            layers.append(Wired(plan, place, board, source.y if source else fed, source))
        stages = [task.parts(layers[place]) for place, task in self.forward]
        results = np.zeros(self.results, np.int64)
        deciding = self._readout(layers, results, ports)
        if labels is None:
            stages.append(deciding)
        else:
            comparing = self._comparing(layers, levels[len(fed) - 1 :], labels)
            again = (*(part for parts in stages for part in parts), *comparing)
            stages += [deciding + comparing, *(task.parts(layers[n]) for n, task in self.learning)]
            stages += [(self._trial(layers, again),)] if self.trials else []
        unit = 2 ** (keys.fraction_bits + SCALE_BITS)
        gains, offsets = (
            np.rint(each * unit).astype(np.int64)
            for each in (self.scales.gains, self.scales.offsets)
        )
        stages[0] = (
            FrameCounter(board.frame),
            InputBus(inputs.rows, inputs.lines, 0, levels),
            Scaler(
                levels, gains, offsets + (1 << SCALE_BITS - 1), board.highest, fed, ports.counters
            ),
            *stages[0],
        )
        return Assembly(self._timed(stages, ports), results, layers, board.frame)

    def _readout(self, layers: list[Wired], results: Array, ports: Ports) -> Parts:
        taps = []
        for place, kind, columns in self.heads:
            layer = layers[place]
            sources = {
                "classes": layer.sums,
                "winner": layer.status[WINNING_SUM:],
                "values": layer.y,
            }
            taps.append(Tap(sources[kind], results[columns]))
        place, kind, columns = self.heads[0]
        if kind != "classes":
            return (*taps, WinnerAnswer(layers[place].status, ports.answers))
        thresholds = np.full(self.class_units, layers[place].activation.threshold)
        return (*taps, Comparator(results[columns], thresholds, ports.answers, ports.counters))

    def _comparing(self, layers: list[Wired], teacher: Array, labels: Array) -> Parts:
        """`teacher` is the bus from the first target on."""
        board, parts = layers[0].board, list[Part]()
        for layer in (each for each in layers if each.keys.targets):
            targets, given = teacher[layer.plan.first_target :], teacher[len(self.scales.centres) :]
            if layer.keys.targets == "classes":
                targets, given = np.zeros(layer.plan.units, np.int64), np.zeros(1, np.int64)
                parts.append(ClassTargets(labels, layer.low, board.one, targets, given))
            tolerance, point = round(layer.keys.tolerance * board.one), board.signals.fraction_bits
            parts.append(
                Errors(layer.y, targets, given, tolerance, point, layer.errors, layer.wrong)
            )
        return (Clearing(board.errors, board.wrong), *parts) if parts else ()

    @property
    def _search_cycles(self) -> int:
        return max(plan.cycles for plan in self.plans if plan.keys.rule == "trial") + 1

    def _trial_tasks(self) -> list[Task]:
        if not self.trials:
            return []
        search, again = self._search_cycles, [task.stage for _, task in self.forward]
        least, most = (
            sum(each.least or each.latency for each in again),
            sum(each.latency for each in again),
        )
        worst, banks = (
            self.trials * (search + 2 * (1 + most) + 1),
            tuple(p.name for p in self.plans),
        )
        stage = Stage("trials", "update", worst, worst, banks, search + 1 + least)
        return [Task(stage, f"weights × ({search} + tries × {1 + most} + undoing)", lambda _: ())]

    def _trial(self, layers: list[Wired], again: Parts) -> Part:
        tried, board = [each for each in layers if each.keys.rule == "trial"], layers[0].board
        return Trials(
            tuple(layer.bank for layer in tried),
            tried[-1].annealing,
            (linked(again),),
            board.errors,
            board.wrong,
            np.zeros((self.units, self.inputs), np.int8),
            self.trials,
            board.signals.fraction_bits,
            self._search_cycles,
        )


def _heads(plans: list[Plan]) -> list[Head]:
    """The layers that feed no other, and any that is taught classes; what answers comes first."""
    fed, kinds = {plan.source for plan in plans}, {}
    for place, plan in enumerate(plans):
        has_winner = plan.keys.activation == "winner" or plan.keys.rule == "cognitron"
        if plan.keys.targets == "classes":
            kinds[place] = "classes"
        elif place not in fed:
            kinds[place] = "winner" if has_winner else "values"
    heads, column = [], 0
    for kind in ("classes", "winner", "values"):
        for place in (place for place in kinds if kinds[place] == kind):
            count = 1 if kind == "winner" else plans[place].units
            heads.append(Head(place, kind, slice(column, column := column + count)))
    return heads

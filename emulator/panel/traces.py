"""The timing diagram of the frames up to the cursor.

It is made from whole stages: a waveform file's edges would be too many for a large machine. As
there, what a cycle works out is on the wires from the next.
"""

import numpy as np

from emulator.errors import printable
from emulator.history.steps import Step
from emulator.machine.hardware import Hardware
from emulator.panel.answers import sum_text
from emulator.panel.planes import Json
from emulator.panel.session import Session

_FRAMES, _MOST_SUMS = 3, 12
Spans = dict[str, list[tuple[int, int | None, str]]]  # start, end (None until replaced) and text


def timing_diagram(session: Session) -> Json:
    hardware, last = session.history.hardware, session.frames_begun
    known: dict[int, Spans] = session.memo.get("spans", {})
    in_hand = session.moment.step
    session.memo["spans"] = shown = {
        frame: known.get(frame)
        or _spans(in_hand if in_hand and in_hand.frame == frame else session.history.step(frame))
        for frame in range(max(0, last - _FRAMES), last)
    }
    frames = [span for spans in shown.values() for span in spans["frame"]]
    longest = sum(stage.latency for stage in hardware.stages)
    end = max([0, *(span[1] or 0 for span in frames)])
    # Frames of a stream may be far apart, and would be too thin to see.
    start = max(frames[0][0], end - 2 * _FRAMES * longest) if frames else 0
    end += (_FRAMES - len(frames)) * longest
    rows = [("frame", "bus"), *((s.name, "write" if s.learns else "read") for s in hardware.stages)]
    rows += [("total", "bus")] * (not hardware.network)
    rows += [("answer", "answer")] * _has_one_answer(hardware)
    return {
        "start": start,
        "end": end + 1,
        "rows": [
            {
                "name": name,
                "kind": kind,
                "spans": _closed([span for each in shown.values() for span in each[name]], end + 1),
            }
            for name, kind in rows
        ],
    }


def _has_one_answer(hardware: Hardware) -> bool:
    return not hardware.network or hardware.network.heads[0].kind != "values"


def _closed(spans: list[tuple[int, int | None, str]], end: int) -> list[tuple[int, int, str]]:
    nexts = [*(span[0] for span in spans[1:]), end]
    return [
        (start, stop or following, text)
        for (start, stop, text), following in zip(spans, nexts, strict=False)
    ]


def _spans(step: Step) -> Spans:
    spans: Spans = {stage.name: [] for stage in step.hardware.stages} | {"total": [], "answer": []}
    ends = [*step.entries.values(), step.finished][1:]
    stages = {stage.name: stage for stage in step.hardware.stages}
    for (name, entry), end in zip(step.entries.items(), ends, strict=True):
        spans[name].append((entry, min(end, entry + step.cycles_in(stages[name])), ""))
    spans["frame"] = [(step.entered, step.finished, f"{step.frame:,}")]
    if step.x is None:
        return spans
    results, answer = step.decision()
    spans["answer"].append((step.entries["decide"] + 1, None, printable(answer)))
    if not step.hardware.network:  # the accumulator of the unit that wins
        totals = step.accumulators()[0][np.argmax(results)][-_MOST_SUMS - 1 :].tolist()
        totals = totals if len(totals) <= _MOST_SUMS else totals[-1:]
        first = step.entries["decide"] + 1 - len(totals)
        spans["total"] = [
            (first + n, None, sum_text(step.hardware, total)) for n, total in enumerate(totals)
        ]
    return spans

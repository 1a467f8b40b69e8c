"""The learning curve up to the cursor: each pass's corrections, and a score along the way."""

import time

import numpy as np

from emulator.loader.examples import Examples
from emulator.loader.lessons import score
from emulator.panel.planes import Json, stride_for
from emulator.panel.session import Session
from hardware_models.vectors import Array

_MOST_BARS, _MOST_SCORED, _WORK_A_SCORE = 120, 1000, 10**9
_SECONDS_A_VIEW = 0.03  # spent on scores that are missing; the page then asks for more
_MARKS_A_PASS, _MARKS_AN_OCTAVE = 16, 8
_NAMES = {"changed": "share changed by recall"}


def learning_curve(session: Session) -> Json:
    done = session.frames_done
    scored, points, is_whole = _scored(session), [], True
    name = ""
    if scored:
        known = session.memo.get("scores")
        if not known or known[0] is not session.examples:  # a new drawing makes new examples
            known = session.memo["scores"] = session.examples, {}
        scores: dict[int, tuple[str, float]] = known[1]
        due = time.monotonic() + _SECONDS_A_VIEW
        marks = _marks(done, len(session.examples.labels) if session.examples else 1)
        for frames in marks:
            if frames not in scores and time.monotonic() < due:
                scores[frames] = _score(session, scored, frames)
        is_whole = all(frames in scores for frames in marks)
        if done not in scores:
            scores[done] = _score(session, scored, done)
        name, latest = scores[done]
        found = [(frames, scores[frames]) for frames in marks if frames in scores]
        points = [[frames, value] for frames, (kind, value) in found if kind == name]
        points = [*points, [done, latest]] if name else []
    return {
        "frames": done,
        "bars": _bars(session, done),
        "points": points,
        "measure": _NAMES.get(name, name.replace("_", " ")),
        "of": f"{len(scored.labels):,} {'unseen' if session.tested else 'taught'}"
        if scored
        else "",
        "whole": is_whole,
    }


def _marks(frames: int, examples: int) -> list[int]:
    """Close together at first, where the score moves most. More frames only add marks."""
    marks, least = [0], max(1, examples // _MARKS_A_PASS)
    while marks[-1] <= frames:
        marks.append(marks[-1] + max(least, marks[-1] // _MARKS_AN_OCTAVE))
    return marks[:-1]


def _scored(session: Session) -> Examples | None:
    examples = session.tested or session.examples
    most = min(_MOST_SCORED, max(64, _WORK_A_SCORE // session.history.hardware.work))
    return examples and examples.thinned(most)


def _score(session: Session, examples: Examples, frames: int) -> tuple[str, float]:
    """The measure that says most about this kind of machine, with "" for none."""
    found = score(session.history.hardware_after(frames), examples)
    assert found
    if found.accuracy is not None:
        return "accuracy", found.accuracy
    if "stress" in found.measures:
        return "stress", found.measures["stress"]
    return next(iter(found.measures.items()), ("", 0))


def _stretches(session: Session, number: int, stop: int) -> Array:
    """Rows of pass, frames and corrections, for a block's frames before `stop`; 0 is a stream."""
    table = session.history.timetable(number)
    count = stop - table.block.first_frame
    passes = table.passes[:count] * table.is_lesson
    starts = np.flatnonzero(np.diff(passes, prepend=-1))
    corrections = np.add.reduceat(table.corrected[:count].astype(np.int64), starts)
    return np.column_stack([passes[starts], np.diff(starts, append=len(passes)), corrections])


def _bars(session: Session, done: int) -> list[list[float]]:
    """Rows of frames and corrections: for each pass or stream or, of many, for several."""
    whole: dict[int, Array] = session.memo.setdefault("stretches", {})
    pieces = []
    for number, block in enumerate(session.history.blocks):
        if not block.frames or block.first_frame >= done:
            continue
        if block.first_frame + block.frames > done:
            pieces.append(_stretches(session, number, done))
            continue
        if number not in whole:
            whole[number] = _stretches(session, number, done)
        pieces.append(whole[number])
    if not pieces:
        return []
    rows = np.concatenate(pieces)
    starts = np.flatnonzero(np.diff(rows[:, 0], prepend=-1) | (rows[:, 0] == 0))
    starts = starts[:: stride_for(len(starts), _MOST_BARS)]
    bars: list[list[float]] = np.add.reduceat(rows[:, 1:], starts).tolist()
    return bars

"""Going back: a run as it was before one of its frames, ready to go on differently."""

import dataclasses

import numpy as np

from emulator.history.replay import FOREVER, History
from emulator.history.steps import block_of
from emulator.loader.course import Course
from emulator.loader.state import Run


def rewound(run: Run, frames: int) -> tuple[Run, int]:
    """A run of the first `frames` frames, and the passes that the next one's lesson has left."""
    history, twin = History(run.record, run.hardware), run.copy()
    if frames >= history.frames:
        latest = [block.episode for block in history.blocks if block.frames][-1:]
        is_lesson = latest and latest[0].kind == "lesson"
        return twin, latest[0].last_pass - run.course.passes if is_lesson and run.course else 0
    number = block_of(history, frames)
    block, table = history.blocks[number], history.timetable(number)
    kept, record = frames - block.first_frame, twin.record
    del record.blocks[number:]
    if kept:
        requests = int(table.owners.searchsorted(kept))
        lengths = {
            "gaps": requests,
            "units": requests,
            "gains": requests,
            "starts": kept,
            "spent": kept,
        }
        arrays = {
            name: record.spool.put(chunk()[: lengths.get(name)])
            for name, chunk in block.arrays.items()
        }
        end = int(table.finished[kept - 1])
        record.add(dataclasses.replace(block, frames=kept, end_cycle=end, arrays=arrays))

    hardware = twin.hardware = run.hardware.reprogrammed(block.episode.program)
    first, registers = history.checkpoint_for(number)
    History(record, hardware).advance(registers, first, -FOREVER, FOREVER)
    hardware.core.registers, hardware.core.pocket = registers, None
    hardware.cycle, hardware.frame = record.blocks[-1].end_cycle if record.blocks else 0, frames
    twin.course = twin.lesson = None
    if not table.is_lesson or block.frame_set is None:
        return twin, 0
    course = Course.begin(block.frame_set, block.episode.first_pass, block.shown + kept)
    this_pass = table.corrected[max(0, kept - course.position) : kept]
    course.tally.curve[course.passes] = np.count_nonzero(this_pass)
    course.disturb()
    twin.course, hardware.passes = course, course.first_pass + course.passes_begun
    return twin, block.episode.last_pass - course.passes

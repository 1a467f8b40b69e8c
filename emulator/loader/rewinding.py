"""Going back: a run as it was after one of its frames, ready to go on differently."""

import dataclasses

import numpy as np

from emulator.history.replay import History
from emulator.history.steps import block_of
from emulator.loader.course import Course
from emulator.loader.state import Run


def rewound(run: Run, frames: int) -> tuple[Run, int]:
    """A run of the first `frames` frames, and the passes that their lesson had left to go."""
    history, twin = History(run.record, run.hardware), run.copy()
    number = next(
        n
        for n in range(max(0, block_of(history, max(0, frames - 1))), len(history.blocks))
        if history.blocks[n].frames
    )
    block, table = history.blocks[number], history.timetable(number)
    kept = frames - block.first_frame
    end = int(table.finished[kept - 1]) if kept else block.first_cycle
    twin.record.blocks = history.blocks[:number]
    if kept:
        requests, put = int(table.owners.searchsorted(kept)), twin.record.spool.put
        arrays = block.arrays | {
            name: put(block.arrays[name]()[:requests]) for name in ("gaps", "units", "gains")
        }
        if "starts" in arrays:
            arrays["starts"] = put(arrays["starts"]()[:kept])
        twin.record.add(dataclasses.replace(block, frames=kept, end_cycle=end, arrays=arrays))

    hardware = twin.hardware = run.hardware.reprogrammed(block.episode.program)
    # A pipeline's later frames may have written by then, but no request of theirs starts before.
    hardware.decision.registers[:], hardware.decision.pocket = (
        history.before(end + (not kept))[0],
        None,
    )
    hardware.cycle, hardware.frame = end, frames
    twin.course = twin.lesson = None
    if not table.is_lesson or block.frame_set is None:
        return twin, 0
    course = twin.course = Course.begin(
        block.frame_set, block.episode.first_pass, block.shown + kept
    )
    course.tally.curve[course.passes] = np.count_nonzero(
        table.corrected[:kept][max(0, kept - course.position) :]
    )
    course.disturb()
    hardware.passes = course.first_pass + course.passes_begun
    return twin, block.episode.last_pass - course.passes

"""Writing a run."""

import dataclasses
import json
import os
from pathlib import Path
from typing import IO

import numpy as np

from emulator.history.chunks import narrowed
from emulator.history.record import FrameSet
from emulator.history.replay import History
from emulator.loader.state import Run
from emulator.program.reading import as_tree, with_paths
from emulator.program.schema import Program
from emulator.records.archive import Writer
from emulator.records.frame_store import write_frames
from hardware_models.vectors import Array


def write_run(file: IO[bytes], name: str, run: Run, folder: Path) -> None:
    """Paths in the programs are kept relative to `folder`, so that a project can be moved."""
    hardware, blocks, course, lesson = run.hardware, run.record.blocks, run.course, run.lesson
    used = [*(block.frame_set for block in blocks), course.examples if course else None]
    sets = {each: number for number, each in enumerate(dict.fromkeys(filter(None, used)))}
    episodes = {id(block.episode): block.episode for block in blocks}
    episode_numbers = {key: number for number, key in enumerate(episodes)}
    programs: dict[str, int] = {}

    def program_number(program: Program) -> int:
        tree = with_paths(
            as_tree(program), lambda path: path if path == "-" else os.path.relpath(path, folder)
        )
        return programs.setdefault(json.dumps(tree), len(programs))

    program_number(hardware.program)
    with Writer(file) as writer:
        for key, array in _state(run).items():
            writer.array(key, array)
        for number, block in enumerate(blocks):
            for key, chunk in block.arrays.items():
                writer.array(f"blocks/{number}/{key}", chunk())
        writer.manifest(
            {
                "name": name,
                "layout": dataclasses.asdict(hardware.intake.layout),
                "code": hardware.intake.retina.code,
                "classes": hardware.classes.labels,
                "cycle": hardware.cycle,
                "frame": hardware.frame,
                "passes": hardware.passes,
                "chunks": write_frames(writer, list(sets), _frames_to_keep(run, list(sets))),
                "sets": [
                    {
                        "count": each.count,
                        "digest": each.digest
                        if course and each is course.examples
                        else each.known_digest,
                    }
                    for each in sets
                ],
                "episodes": [
                    vars(each) | {"program": program_number(each.program)}
                    for each in episodes.values()
                ],
                "programs": [json.loads(text) for text in programs],
                "blocks": [
                    vars(block)
                    | {
                        "episode": episode_numbers[id(block.episode)],
                        "frame_set": block.frame_set and sets[block.frame_set],
                        "arrays": list(block.arrays),
                    }
                    for block in blocks
                ],
                "course": course
                and {
                    "frame_set": sets[course.examples],
                    "first_pass": course.first_pass,
                    "best_score": course.best_score,
                },
                "lesson": lesson
                and {
                    "counts": lesson.counts(),
                    "train": lesson.train and vars(lesson.train),
                    "test": lesson.test and vars(lesson.test),
                },
            }
        )


def _state(run: Run) -> dict[str, Array]:
    intake, arrays = run.hardware.intake, run.hardware.arrays()
    for key, part in (("retina", intake.retina), ("sampler", intake.sampler)):
        if part:
            arrays |= {
                f"{key}.low": part.low,
                f"{key}.high": part.high,
                f"{key}.bits": narrowed(part.bits),
            }
    if intake.scales:
        arrays |= {f"scales.{key}": array for key, array in vars(intake.scales).items()}
    if course := run.course:
        arrays["course.counts"] = course.tally.counts
        arrays["course.curve"] = course.tally.curve[: course.passes + 1]
        arrays["course.passed_at"] = narrowed(course.tally.passed_at)
        arrays["course.seen"] = np.frombuffer(b"".join(sorted(course.seen)), np.uint8).reshape(
            -1, 32
        )
    return arrays


def _frames_to_keep(run: Run, sets: list[FrameSet]) -> list[Array]:
    """All that there are, up to the cap; of a lesson's examples past it, the corrected ones."""
    hardware = run.hardware
    room = hardware.program.record.frames_mib * 2**20
    wanted, history = {each: each.kept() for each in sets}, History(run.record, hardware)
    lessons = {block.frame_set for block in history.blocks if block.episode.kind == "lesson"}
    corrected = {}
    for frame_set in reversed(sets):  # the latest examples are those that resuming needs
        size = frame_set.count * hardware.intake.bytes_per_frame
        if frame_set in lessons and size > room and not hardware.core.replays_all:
            corrected[frame_set] = np.zeros(frame_set.count, bool)
        elif frame_set in lessons:
            room -= size
    for number, block in enumerate(history.blocks):
        if block.frame_set in corrected:
            table = history.timetable(number)
            corrected[block.frame_set][table.examples[table.corrected]] = True
    return list((wanted | corrected).values())

"""The commands `train` and `predict`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import emulator
from emulator.cli import completion, terminal
from emulator.cli.keeping import Destination
from emulator.cli.options import (
    EngineOption,
    JsonOption,
    LabelsOption,
    MachineArgument,
    SetOption,
    open_machine,
    overrides,
    require_apart,
)
from emulator.cli.timing import clock_notes
from emulator.errors import counted
from emulator.files import replacing

if TYPE_CHECKING:
    from emulator.loader.results import Progress

_QUICK_TERMS = 10**5


def teach(
    machine: "emulator.Machine", engine: str, *, every_step: bool = False
) -> "emulator.Lesson":
    with terminal.announcing_compilation(), terminal.progress(from_the_start=every_step) as report:

        def on_progress(now: "Progress") -> None:
            report(
                f"pass {now.epoch:,}, {counted(now.corrections, 'correction')}",
                now.frames,
                now.most_frames,
            )

        try:
            return machine.train(engine=engine, on_progress=on_progress)
        except emulator.Interrupted as interruption:
            so_far: emulator.Lesson = interruption.result
            return so_far


def _why(machine: "emulator.Machine", lesson: "emulator.Lesson") -> dict[str, str]:
    """Only for a lesson so small that the answer comes at once."""
    if (
        lesson.stop not in ("cycling", "epoch-limit")
        or not lesson.frames
        or machine.hardware.is_rerun
    ):
        return {}
    if machine.program.distortions:
        return {}
    from emulator.analyses.diagnosis import QUICK

    is_small = lesson.frames / lesson.epochs * machine.weights.size <= _QUICK_TERMS
    if is_small and (found := emulator.diagnose(machine, effort=QUICK)).cause != "undecided":
        return {"why": found.explanation}
    return {"why": "`neurocomputer inspect RUN --why` can look into it"}


def train(
    program: Annotated[
        str,
        typer.Argument(
            help="A TOML program, a bundled program's name, or a run to go on with.",
            autocompletion=completion.programs_and_files,
        ),
    ],
    data: Annotated[
        Path | None, typer.Option(help="Train on this, not the program's own data.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="Test on this, in place of any holdout.")
    ] = None,
    labels: LabelsOption = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="Save the run here.")] = None,
    engine: EngineOption = "burst",
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Wire a machine and show it examples until its registers hold the answer."""
    from emulator.views import summaries

    destination = Destination(out) if out else None
    machine, _ = open_machine(program, overrides(settings, data=data, test=test, labels=labels))
    lesson = teach(machine, engine)
    if destination:
        destination.save(machine)
    notes = lesson.notes + clock_notes(machine, machine.hardware)
    terminal.say(*notes)
    if as_json:
        terminal.show_json(summaries.lesson_object(lesson) | {"notes": notes})
    else:
        terminal.show_facts(summaries.lesson_facts(machine, lesson) | _why(machine, lesson))
        terminal.say(
            f"Saved {out}" if out else "Not saved: add --out NAME.run to keep the machine."
        )
    if lesson.stop == "interrupted":
        raise typer.Exit(130)


def predict(
    run: MachineArgument,
    data: Annotated[Path, typer.Argument(help="Frames, with or without labels.")],
    out: Annotated[Path | None, typer.Option(help="Write the answers here, as CSV.")] = None,
    labels: LabelsOption = None,
    engine: EngineOption = "burst",
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer each frame of a file, and score the answers if it has labels."""
    from emulator.views.sheets import Sheet, answer_columns, as_cell
    from emulator.views.summaries import accuracy_text

    require_apart([out], Path(run), data, labels)
    machine, _ = open_machine(run, overrides(settings))
    with terminal.announcing_compilation():
        answers = machine.answer(str(data), labels, engine=engine)
    given, score = answers.labels.tolist(), answers.score
    if out or not as_json:
        columns = answer_columns(machine.hardware, answers.labels, answers.values)
        with replacing(out, "w") if out else contextlib.nullcontext(sys.stdout) as file:
            Sheet(file, ["row", *columns]).add(
                map(as_cell, answers.rows.tolist()), *columns.values()
            )
    counts = {
        "outside_range": answers.outside_range,
        "accumulator_overflows": answers.accumulator_overflows,
        "ties": answers.ties,
    }
    terminal.say(*answers.notes)
    if as_json:
        scores = {"accuracy": score and score.accuracy, "confusion": score and score.confusion}
        terminal.show_json(
            {
                "answers": given,
                "values": None if answers.values is None else answers.values.tolist(),
                "measures": score.measures if score else {},
                "rows": answers.rows.tolist(),
                "classes": machine.classes,
                "recordings": [each._asdict() for each in answers.recordings],
                "recording_accuracy": score and score.recording_accuracy,
                **scores,
                **counts,
                "notes": answers.notes,
            }
        )
        return
    terminal.say(
        *(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items() if count)
    )
    if score:
        terminal.say(
            f"{'accuracy' if machine.program.has_classes else 'result'}: {accuracy_text(score)}"
        )

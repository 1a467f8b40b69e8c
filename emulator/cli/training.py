"""The commands `train` and `predict`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.options import EngineOption, JsonOption, RunArgument, SetOption, overrides
from emulator.errors import InputError, counted
from emulator.files import replacing, require_writable

if TYPE_CHECKING:
    from emulator.loader.results import Progress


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
            return interruption.lesson


def train(
    program: Annotated[str, typer.Argument(help="A TOML program, or a bundled program's name.")],
    data: Annotated[
        Path | None, typer.Option(help="Train on this, not the program's own data.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="Test on this, in place of any holdout.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="Save the run here.")] = None,
    engine: EngineOption = "burst",
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Wire a machine and show it examples until its registers hold the answer."""
    from emulator.records.run_file import require_replaceable
    from emulator.views import summaries

    machine = emulator.build(program, overrides(settings, data=data, test=test))
    if out:
        require_replaceable(out)
    lesson = teach(machine, engine)
    if out:
        machine.save(out)
    terminal.say(*lesson.notes)
    if as_json:
        terminal.show_json(summaries.lesson_object(lesson))
    else:
        terminal.show_facts(summaries.lesson_facts(machine, lesson))
        terminal.say(
            f"Saved {out}" if out else "Not saved: add --out NAME.run to keep the machine."
        )
    if lesson.stop == "interrupted":
        raise typer.Exit(130)


def require_apart(out: Path | None, *inputs: Path) -> None:
    if out is not None:
        require_writable(out)
        if any(out.exists() and path.exists() and out.samefile(path) for path in inputs):
            raise InputError(
                f"{out}: is an input of this command, so it is left alone; choose another name"
            )


def predict(
    run: RunArgument,
    data: Annotated[Path, typer.Argument(help="Frames, with or without labels.")],
    out: Annotated[Path | None, typer.Option(help="Write the answers here, as CSV.")] = None,
    engine: EngineOption = "burst",
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer each frame of a file, and score the answers if it has labels."""
    from emulator.views.sheets import Sheet, as_cell
    from emulator.views.summaries import accuracy_text

    require_apart(out, run, data)
    machine = emulator.load(run, overrides(settings))
    with terminal.announcing_compilation():
        answers = machine.answer(data, engine=engine)
    labels, score = answers.labels.tolist(), answers.score
    if out or not as_json:
        cells = {label: as_cell(label) for label in machine.classes}
        with replacing(out, "w") if out else contextlib.nullcontext(sys.stdout) as file:
            Sheet(file, ["row", "answer"]).add(answers.rows.tolist(), map(cells.get, labels))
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
                "answers": labels,
                "rows": answers.rows.tolist(),
                "classes": machine.classes,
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
        terminal.say(f"accuracy: {accuracy_text(score)}")

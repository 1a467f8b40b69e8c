"""`new`, then `train`, with no editing."""

from pathlib import Path

import numpy as np
import pytest

import emulator


@pytest.mark.parametrize(
    ("path", "least"),
    [
        ("iris/iris.data", 0.93),
        ("banknote/data_banknote_authentication.txt", 0.98),
        ("ionosphere/ionosphere.data", 0.88),
        ("penguins/penguins.csv", 0.96),
        ("penguins/penguins_raw.csv", 0.96),
    ],
)
def test_real_tables_over_ten_seeds(command, data, path, least):
    assert command("new", data / path, "--out", "p.toml").status == 0
    lessons = [emulator.build("p.toml", {"seed": seed}).train() for seed in range(10)]
    accuracy = np.mean([lesson.test_accuracy for lesson in lessons])
    print(f"{path}: {accuracy:.2%}")
    assert accuracy >= least
    assert lessons[0].test.frames == pytest.approx(0.3 / 0.7 * lessons[0].train.frames, abs=3)


def test_the_label_is_found_first_and_names_are_ignored(command):
    rows = "".join(f"{'ab'[i % 2]},name {i},{i % 2 + i / 100}\n" for i in range(60))
    Path("d.csv").write_text('sort,"who ""it"" is",size\n' + rows)
    assert command("new", "d.csv", "--out", "p.toml").status == 0
    program = emulator.build("p.toml").program
    assert (program.training.label, program.table.ignore) == ("sort", ['who "it" is'])
    assert command("train", "p.toml", "--json").json["test_accuracy"] == 1

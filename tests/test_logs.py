"""Logs: windows, time columns, tables of labels, folders and workbooks."""

from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emulator
from emulator.loader import examples
from emulator.sensors import arrays
from emulator.sensors.opening import Opener


def opened(given, labels=None, **sensor):
    return Opener(emulator.build({"sensor": sensor}).program).open(given, labels)


def seconds_of(source):
    times = [batch.second(frame) for batch in source.batches() for frame in range(len(batch))]
    return [float(time - times[0]) for time in times]


@given(
    st.lists(st.integers(1, 12), min_size=1, max_size=6),
    st.integers(1, 5),
    st.integers(1, 7),
    st.integers(1, 9),
)
def test_windows_never_cross_a_change_of_label(lengths, window, hop, batch_size):
    lengths[0] += window
    labels = np.repeat(np.arange(len(lengths)) % 2, lengths)
    ends = np.cumsum(lengths)
    starts = [
        s
        for end, n in zip(ends, lengths, strict=True)
        for s in range(end - n, end - window + 1, hop)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrays, "BATCH_BYTES", 64 * batch_size)
        batch = opened(np.arange(len(labels)), labels, window=window, hop=hop).read_all()
    assert batch.frames[:, :, 0].tolist() == [list(range(s, s + window)) for s in starts]
    assert (batch.labels == labels[starts]).all()


def test_windows_never_cross_files_or_missing_rows_and_channels_have_one_range(tmp_path):
    for name, rows in {
        "calm/2.csv": "0,5\n1,6\n2,7\n",
        "calm/10.csv": "3,5\nNA,5\n4,5\n5,9\n",
        "wild/1.csv": "6,5\n7,5\n",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("a,b\n" + rows)
    (tmp_path / "notes.pdf").touch()
    source = opened(tmp_path, window=2, sample_rate="10 Hz")
    batch = source.read_all()
    assert (batch.frames[:, :, 0].tolist(), batch.labels.tolist()) == (
        [[0, 1], [4, 5], [6, 7]],
        ["calm", "calm", "wild"],
    )
    assert [note.split(": ", 1)[1] for note in source.notes()] == [
        "left out 1 file of another kind: notes.pdf",
        "left out 2 samples too few to fill a window: calm/2.csv 1 up to row 4, calm/10.csv 1 up "
        "to row 2",
        "left out 1 row with a missing cell: calm/10.csv row 3 (a)",
    ]
    machine = emulator.build({"sensor": {"window": 2}})
    assert machine.train(tmp_path).train.recordings == 3
    assert machine.hardware.intake.retina.high.tolist() == [7, 9, 7, 9]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", ["10", "10.5", "70"]),
        ("Time (ms)", ["0", "500", "60000"]),
        ("timestamp", ["1700000000.1", "1700000000.6", "1700000060.1"]),
        ("t_ns", ["1700000000000000001", "1700000000500000001", "1700000060000000001"]),
        ("time", ["2024-03-31T23:59:30Z", "2024-04-01T01:59:30.5+02:00", "2024-04-01 00:00:30"]),
        ("time", ["31.03.2024 23:59:30", "31.03.2024 23:59:30,5", "01.04.2024 00:00:30"]),
        ("time", ["3/31/2024 11:59:30 PM", "3/31/2024 23:59:30.5", "4/1/2024 12:00:30 AM"]),
        ("time", ["01/02/2024 10:00", "01/02/2024 10:00:00.5", "01/02/2024 10:01"]),
        ("time", ["9:59:30", "9:59:30.500", "10:00:30"]),
    ],
)
def test_times_however_they_are_spelt(tmp_path, name, cells):
    (tmp_path / "t.csv").write_text(
        f"{name}\tx\tkind\n" + "".join(f"{cell}\t1\ta\n" for cell in cells)
    )
    assert seconds_of(opened(tmp_path / "t.csv")) == [0, 0.5, 60]


def test_day_or_month_first_is_asked_when_it_matters(tmp_path):
    (tmp_path / "t.csv").write_text("date,x,kind\n01/02/2024,1,a\n02/02/2024,2,a\n")
    with pytest.raises(emulator.InputError, match=r"set sensor\.time_format"):
        opened(tmp_path / "t.csv").read_all()
    assert seconds_of(opened(tmp_path / "t.csv", time_format="%d/%m/%Y")) == [0, 86_400]


def test_a_time_that_goes_up_and_down_is_an_input(tmp_path):
    (tmp_path / "t.csv").write_text("time,kind\n3,a\n1,b\n4,a\n2,b\n")
    assert opened(tmp_path / "t.csv").layout.columns == ("time",)


@pytest.mark.parametrize(
    "table",
    [
        "start,end,label\n0,0.4,a\n0.5,1,b\n",
        "class;startTime_usec;endTime_usec\nb;500000;1000000\na;0;400000\n",
    ],
)
def test_labels_from_a_table_of_stretches(tmp_path, table):
    (tmp_path / "log.csv").write_text(
        "time,x\n" + "".join(f"{100 + n / 10},{n}\n" for n in range(10))
    )
    (tmp_path / "spans.csv").write_text(table)
    batch = opened(tmp_path / "log.csv", tmp_path / "spans.csv", window=2).read_all()
    assert (batch.frames[:, 0, 0].tolist(), batch.labels.tolist()) == (
        [0, 2, 5, 7],
        ["a", "a", "b", "b"],
    )


def test_a_table_of_labels_for_a_folder(tmp_path):
    for name in "xy":
        (tmp_path / f"{name}.csv").write_text("v\n1\n2\n3\n4\n")
    (tmp_path / "spans.csv").write_text("file,start,end,label\nx.csv,0,4,a\ny,2,4,b\n")
    batch = opened(tmp_path, tmp_path / "spans.csv", window=2, sample_rate=1).read_all()
    assert batch.labels.tolist() == ["a", "a", None, "b"]
    (tmp_path / "spans.csv").write_text("start,end,label\n0,4,a\n3,5,b\n")
    with pytest.raises(emulator.InputError, match="rows 2 and 3 overlap"):
        opened(tmp_path / "x.csv", tmp_path / "spans.csv")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    rows = [[], ["Trial 4"], ["time", "x", "colour", "kind"]]
    rows += [
        [datetime(2024, 1, 2, 3, 4, n), x, "red", n % 2] for n, x in enumerate([1.5, "2", None, 4])
    ]
    for row in rows:
        sheet.append([None, *row])
    book.save(tmp_path / "t.xlsx")
    source = opened(tmp_path / "t.xlsx")
    batch = source.read_all()
    assert (batch.frames.tolist(), batch.labels.tolist(), seconds_of(source)) == (
        [[1.5], [2], [4]],
        [0, 1, 1],
        [0, 1, 3],
    )
    assert source.notes() == ["t.xlsx: left out 1 row with a missing cell: row 6 (x)"]


def test_a_source_too_large_to_keep_is_read_again(monkeypatch):
    expected = emulator.build("vibration").train()
    monkeypatch.setattr(examples, "KEPT_BYTES", 0)
    again = emulator.build("vibration").train()
    assert (again, again.confusion) == (expected, expected.confusion)


def test_new_knows_a_log(command):
    log = emulator.build("vibration").program.training.data
    assert command("new", log, "--out", "p.toml").status == 0
    assert "[front_end]" in Path("p.toml").read_text()
    assert command("train", "p.toml", "--out", "p.run", "--json").json["test_accuracy"] > 0.95
    assert command("stream", "p.run", log, "--json").json["recording_accuracy"] == 1


def test_a_logs_label_is_its_column_of_words_however_it_is_spelt(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("state,x\nCalm,1\ncalm.,2\ncalm,3\nrough,4\nrough,5\nrough,6\n")
    batch = opened(path, window=3).read_all()
    assert batch.frames[:, :, 0].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert batch.labels.tolist() == ["calm", "rough"]
    path.write_text("state,x,site\ncalm,1,north\ncalm,2,north\n")
    with pytest.raises(emulator.InputError, match=r"add the others to table\.ignore"):
        opened(path, window=2)


def test_a_spreadsheets_serial_dates_are_not_taken_for_seconds(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("time,x,kind\n46095.375,1,a\n46095.378125,2,b\n")
    with pytest.raises(emulator.InputError, match=r"set sensor\.time_unit"):
        opened(path)
    assert seconds_of(opened(path, time_unit="d")) == [0, 270]


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Measured on the second bench"])
    sheet = book.create_sheet("data")
    for row in (["x", "kind"], [1, "a"], [2, "b"]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert opened(tmp_path / "t.xlsx").read_all().frames.tolist() == [[1], [2]]

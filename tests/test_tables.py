"""Tables as people save them."""

import gzip

import numpy as np
import pytest

import emulator
from emulator.sensors.opening import Opener
from emulator.sensors.tables import text

FRAMES = [[1.5, -2.0], [1250.25, 0.5], [3.0, 4.125], [0.0, 7.0]]
LABELS = ["red fox", "owl", "red fox", "owl"]
BODY = "1.5,-2,red fox\n1250.25,0.5,owl\n3,4.125,red fox\n0,7,owl\n"
CLEAN = "size,mass,kind\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def table(tmp_path):
    def write(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def read(path, **keys):
    source = Opener(emulator.build({}, keys).program).open(path)
    return source, source.read_all()


SPELLINGS = {
    "clean": CLEAN,
    "no header": BODY,
    "no last newline": CLEAN.strip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes after spaces": CLEAN.replace("red fox", '"red fox"').replace(",", ", "),
    "aligned": CLEAN.replace("red fox", '"red fox"').replace(",", "   "),
    "european": EUROPEAN,
    "european thousands": EUROPEAN.replace("1250", "1.250"),
    "thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "quoted decimal commas": "".join(
        '"' + row.replace(";", '","') + '"\n' for row in EUROPEAN.splitlines()
    ),
    "typographic minus": CLEAN.replace("-", "−"),
    "excel hint": "sep=;\n" + EUROPEAN,
    "title": "Animals, 1936\n\n" + CLEAN,
    "padded title": "Animals,,\n,,\n" + CLEAN,
    "title and no header": "Animals,,\n" + BODY,
    "comment": "# made by a logger, v2, 2020\n" + CLEAN,
    "units": "size,mass,kind\ncm,kg,\n" + BODY,
    "blank rows": CLEAN.replace("owl\n", "owl\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty column": CLEAN.replace("\n", ",\n").replace("kind,", "kind,remarks"),
    "footer": CLEAN + "Source: a survey\n",
    "repeated header": CLEAN.replace("3,", "size,mass,kind\n3,"),
    "pandas index": "".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())),
    "bom": "\ufeff" + BODY,
    "utf-16": CLEAN.encode("utf-16"),
    "gzipped": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_alike(table, spelling):
    _, batch = read(table(SPELLINGS[spelling]))
    assert (batch.frames.tolist(), batch.labels.tolist()) == (FRAMES, LABELS)


def test_rows_and_quotes_survive_the_edges_of_chunks(table, monkeypatch):
    monkeypatch.setattr(text, "_CHUNK_CHARACTERS", 25)
    _, batch = read(table("x,kind\n" + "".join(f'{i},"a\nb{i % 2}"\n' for i in range(200))))
    assert batch.frames[:, 0].tolist() == list(range(200))
    assert batch.rows.tolist() == list(range(2, 402, 2))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("size,mass,kind\n", "no rows"),
        (
            CLEAN.replace("0.5", "heavy"),
            't.csv, row 3, column "mass": expected a number, got "heavy"',
        ),
        (BODY.replace("-2", "2x"), 't.csv, row 1, column 2: expected a number, got "2x"'),
        (
            CLEAN.replace("0.5", "NaN"),
            'got "NaN"; if that marks a missing cell, add it to table.missing',
        ),
        (CLEAN.replace("0.5", "1e999"), "expected a number"),
        (CLEAN.replace("0.5,", ""), "row 3: expected 3 cells, got 2"),
        (CLEAN.replace("0.5,", "0,5,"), "row 3: expected 3 cells, got 4"),
        (BODY.replace("-2,", ""), "row 1: expected 3 cells, got 2"),
        ("a,k\n5%,x\n7%,y\n", 'expected a number, got "5%"'),
        ("a;k\n1,250;x\n2,500;y\n", "set table.decimal"),
        ("400,410,420,stuff\n" + "3,1,2,x\n3,2,1,y\n" * 9, "set table.header"),
        (bytes(range(256)) * 4, "not text"),
        ("1," * 200_000 + "a\n", "past the limit"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_what_is_wrong_or_unclear_is_named(table, content, message):
    with pytest.raises(emulator.InputError) as refusal:
        read(table(content))
    assert message in str(refusal.value)


def test_rows_with_missing_cells_are_counted_and_named(table):
    path = table(CLEAN + "NA,1,owl\n2,,owl\n2,3,\n-999,1,owl\n")
    lesson = emulator.build({"table": {"missing": ["na", "-999"]}}).train(path)
    assert lesson.train.frames == 4
    assert lesson.notes == [
        "t.csv: left out 3 rows with a missing cell: row 6 (size), row 7 (mass), row 9 (size)",
        "t.csv: left out 1 row with no label: row 8",
    ]


def test_text_columns_become_one_line_for_each_word(table):
    machine = emulator.build({"retina": {"bits": 2}})
    machine.train(table("colour,size,kind\nred,1,a\nGreen,1,b\ngreen,2,b\nblue,2,a\n"))
    assert machine.weights.shape == (1, 3 + 3 + 1)
    answers = machine.answer(table("size,colour\n1,GREEN\n1,red\n1,mauve\n"))
    assert (answers.labels[:2].tolist(), answers.outside_range) == (["b", "a"], 1)


def test_columns_are_matched_by_name_or_else_by_place(table):
    machine = emulator.build({})
    machine.train(table(CLEAN))
    expected = machine.answer(FRAMES, sums=True).sums
    swapped = "Kind,note,MASS,size\n" + "".join(
        f"{k},x,{b},{a}\n" for (a, b), k in zip(FRAMES, LABELS, strict=True)
    )
    for content in (swapped, BODY, "".join(f"{a},{b}\n" for a, b in FRAMES)):
        assert (machine.answer(table(content), sums=True).sums == expected).all()
    with pytest.raises(emulator.InputError, match='trained with the columns "mass"'):
        machine.predict(table(CLEAN.replace("mass", "weight")))


def test_labels_that_differ_only_in_spelling_need_the_classes(table):
    path = table(CLEAN.replace("7,owl", "7,Owl"))
    with pytest.raises(
        emulator.InputError, match=r"one class or two: list the classes in training\.classes"
    ):
        emulator.build({}).train(path)
    lesson = emulator.build({"training": {"classes": ["owl", "red fox"]}}).train(path)
    assert np.sum(lesson.confusion, 1).tolist() == [2, 2]


def test_iris_as_saved_trains_to_the_same_weights(data):
    def weights(path):
        classes = list(dict.fromkeys(read(path)[1].labels))
        machine = emulator.build({"training": {"classes": classes, "epochs": 20}})
        assert machine.train(path).train.frames == 150
        return machine.weights.tolist()

    paths = sorted((data / "iris-as-saved").iterdir())
    assert len(paths) == 12
    assert [weights(path) for path in paths] == [weights(data / "iris/iris.data")] * 12
    assert read(data / "iris-as-saved/cp1251.csv")[1].labels[0] == "щетинистый"


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("sonar/sonar.all-data", (208, 60)),
        ("ionosphere/ionosphere.data", (351, 34)),
        ("banknote/data_banknote_authentication.txt", (1372, 4)),
    ],
)
def test_real_tables(data, path, shape):
    frames = read(data / path)[1].frames
    assert frames.shape == shape
    assert (frames == np.loadtxt(data / path, delimiter=",", usecols=range(shape[1]))).all()

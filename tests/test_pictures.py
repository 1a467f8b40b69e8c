"""Pictures, patterns and video."""

import shutil
import sys
import zipfile

import av
import numpy as np
import pytest
from PIL import Image

import emulator
from emulator.sensors.opening import Opener

RAMP = np.arange(0, 240, 10, np.uint8).reshape(4, 6)
PATTERNS = "T\n###\n.#.\n.#.\n\nL:\n# . .\n# . .\n# # #\n"


def opened(given, **keys):
    return Opener(emulator.build({}, keys).program).open(given)


def grey(path, **keys):
    return opened(path, **keys).read_all().frames[0].astype(float)


def test_every_kind_of_picture_looks_as_in_a_viewer(tmp_path):
    plain = Image.fromarray(RAMP)
    turned = Image.Exif()
    turned[0x0112] = 6
    ink = Image.fromarray(np.dstack([0 * RAMP, 255 - RAMP]))
    saved = {
        "16.png": (Image.fromarray(RAMP.astype(np.uint16) * 257), {}),
        "palette.GIF": (plain.convert("P"), {}),
        "cmyk.tif": (plain.convert("CMYK"), {}),
        "clear.png": (ink, {}),
        "turned.png": (plain.rotate(90, expand=True), {"exif": turned}),
    }
    for name, (image, options) in saved.items():
        image.save(tmp_path / name, **options)
        np.testing.assert_allclose(grey(tmp_path / name), RAMP, atol=0.51, err_msg=name)


def test_real_pictures(data):
    upright = [grey(data / f"exif-orientation/Landscape_{n}.jpg") for n in (1, 5, 6)]
    assert {picture.shape for picture in upright} == {(1200, 1800)}
    assert (
        max(np.abs(picture - upright[0]).mean() for picture in upright) < 5
    )  # each has its own number on it
    hopper = {
        name: grey(data / f"pillow-images/hopper_{name}")
        for name in ["8bit.pgm", "8bit_plain.pgm", "16bit.pgm", "1bit.pbm", "1bit_plain.pbm"]
    }
    assert (hopper["8bit.pgm"] == hopper["8bit_plain.pgm"]).all()
    assert (hopper["1bit.pbm"] == hopper["1bit_plain.pbm"]).all()
    assert np.abs(hopper["16bit.pgm"] - hopper["8bit.pgm"]).mean() < 2
    for path in [*(data / "pngsuite").glob("*.png"), data / "pillow-images/pil_sample_cmyk.jpg"]:
        with av.open(path) as container:  # FFmpeg is the independent reader
            rgba = next(container.decode()).to_ndarray(format="rgba") / 255
        expected = 255 * (rgba[..., :3] @ [0.299, 0.587, 0.114] * rgba[..., 3] + 1 - rgba[..., 3])
        assert np.abs(grey(path) - expected).mean() < 2, path.name


@pytest.mark.parametrize(
    ("name", "frames", "rate"),
    [("cockatoo.mp4", 280, 20), ("realshort.mp4", 36, 30), ("newtonscradle.gif", 36, None)],
)
def test_real_video_has_its_own_timestamps(data, name, frames, rate):
    batch = opened(data / "video" / name, **{"retina.shape": [9, 16]}).read_all()
    assert batch.frames.shape == (frames, 9, 16)
    with av.open(data / "video" / name) as container:
        times = [frame.time for frame in container.decode(video=0)]
    if rate:
        assert [float(batch.second(n)) for n in range(frames)] == pytest.approx(times)
        assert (frames - 1) / times[-1] == pytest.approx(rate, abs=0.1)


def test_an_animation_has_its_own_timestamps(tmp_path):
    frames = [Image.new("L", (3, 3), level) for level in (0, 100, 200)]
    frames[0].save(
        tmp_path / "a.gif", save_all=True, append_images=frames[1:], duration=[20, 50, 20]
    )
    batch = opened(tmp_path / "a.gif").read_all()
    assert (batch.frames[:, 0, 0].tolist(), batch.times.tolist()) == ([0, 100, 200], [0, 20, 70])


def test_a_folder_or_its_archive_with_train_and_test_parts(tmp_path):
    for part, label, size in [("Train", "left", 4), ("Train", "right", 8), ("Test", "right", 6)]:
        (tmp_path / "set" / part / label).mkdir(parents=True)
        half = np.arange(size) < size / 2
        Image.fromarray(np.tile(half == (label == "left"), (size, 1))).save(
            tmp_path / "set" / part / label / "1.png"
        )
    (tmp_path / "set/Train/left/.DS_Store").touch()
    for path in (tmp_path / "set", shutil.make_archive(tmp_path / "z", "zip", tmp_path, "set")):
        lesson = emulator.build({"training": {"data": path}}).train()
        assert (lesson.classes, lesson.confusion, lesson.notes) == (
            ["left", "right"],
            [[0, 0], [0, 1]],
            [],
        )


def test_patterns_and_pictures_meet_on_one_retina(tmp_path):
    (tmp_path / "p.txt").write_text(PATTERNS)
    machine = emulator.build({})
    machine.train(tmp_path / "p.txt")
    assert machine.predict("##....\n" * 4 + "######\n" * 2).tolist() == ["L"]
    Image.fromarray(np.uint8([[200, 200, 200], [30, 200, 30], [30, 200, 30]])).save(
        tmp_path / "t.png"
    )
    assert (
        machine.answer(tmp_path / "t.png", sums=True).sums
        == machine.answer(PATTERNS, sums=True).sums[0]
    ).all()
    with pytest.raises(emulator.InputError, match="row 3: expected 3 cells, got 2"):
        machine.predict("###\n...\n##\n")


@pytest.mark.parametrize(
    "name", ["x.png", "x.mp4", "x.xlsx", "x.aedat4", "x.es", "x.raw", "x.bin", "x.zip", "x.tar.gz"]
)
def test_damaged_files_get_one_line(tmp_path, name):
    (tmp_path / name).write_bytes(b"not what its name says")
    with pytest.raises(emulator.InputError, match=rf"^{name}: .*$"):
        opened(tmp_path / name).read_all()


def test_sizes_past_the_limits_are_refused_before_decoding(tmp_path):
    for side in (12_000, 90_000):
        (tmp_path / "x.pgm").write_bytes(b"P5 %d %d 255 " % (side, side))
        with pytest.raises(emulator.InputError, match="limit"):
            opened(tmp_path / "x.pgm")
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("a.csv", "")
        archive.filelist[0].file_size = 2**40
    with pytest.raises(emulator.InputError, match="past the limit"):
        opened(tmp_path / "x.zip")


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    (tmp_path / "x.mp4").touch()
    with pytest.raises(emulator.InputError, match="needs the video extra: pip install av"):
        opened(tmp_path / "x.mp4")

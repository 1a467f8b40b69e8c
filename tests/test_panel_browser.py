"""The front panel in headless Chromium, used as a person would use it."""

import contextlib
import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import emulator
from tests.test_panel import codes
from tests.test_panel_server import served

CHROMIUM = (
    os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH, nor in $CHROMIUM")
PATIENCE_MS = 120_000  # a first use compiles
SLATE = {
    "retina": {"shape": [16, 16], "range": [0, 1]},
    "association": {"units": 256},
    "training": {"classes": ["box", "cross"]},
}
SHAPES = {  # strokes, as shares of the retina's side
    "box": [[(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8), (0.2, 0.2)]],
    "cross": [[(0.5, 0.1), (0.5, 0.9)], [(0.1, 0.5), (0.9, 0.5)]],
}
ALL_PAINTED = """[...document.querySelectorAll("canvas")].every(each =>
    each.getContext("2d").getImageData(0, 0, each.width, each.height).data.some(Boolean))"""


class Panel:
    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def draw(self, strokes, shift=0.0):
        """Gives the retina's cells, as the emulator has them."""
        self.click("Clear")
        box, mouse = self.page.locator("#retina canvas").bounding_box(), self.page.mouse
        side = min(box["width"], box["height"])
        middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
        for stroke in strokes:
            first, *rest = (middle + (np.array(stroke) + shift - 0.5) * side).tolist()
            mouse.move(*first)
            mouse.down()
            for point in rest:
                mouse.move(*point)
            mouse.up()
        return self.retina()

    def retina(self):
        self.settle()
        return codes(self.page.request.post(f"{self.page.url}do/look").json()["retina"]) > 0

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.click(name)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def text(self, selector):
        self.settle()
        return self.page.locator(selector).text_content()

    @property
    def answer(self):
        return self.text("#decision [aria-pressed=true] span")

    def register(self, address):
        self.page.get_by_label("address").fill(str(address))
        self.press("Enter")
        return int(self.text("#register-value").replace("−", "-"))


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    with sync_playwright() as playwright:
        flags = [f"--disable-{each}" for each in quiet]
        with playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
            yield browser


@pytest.fixture
def panel_of(browser):
    """Any fault in the page's scripts, or request to another address, fails the test."""
    faults = []
    with contextlib.ExitStack() as stack:

        def opened(machine):
            url = stack.enter_context(served(machine)).url
            page = stack.enter_context(browser.new_page(viewport={"width": 1280, "height": 720}))
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            page.on("request", lambda asked: url[:-1] in asked.url or faults.append(asked.url))
            page.goto(url)
            (panel := Panel(page)).settle()
            return panel

        yield opened
    assert not faults


def test_two_shapes_are_drawn_taught_answered_and_rewound(panel_of, tmp_path):
    panel, machine = panel_of(emulator.build(SLATE)), emulator.build(SLATE)
    panel.page.select_option("#speed", "20 frames/s")
    for name, strokes in SHAPES.items():
        picture = panel.draw(strokes)
        assert picture[3, 3] == (name == "box") and picture[8, 8] == (name == "cross")
        panel.click(name)
        machine.stream(picture[None], [name], learn=True)
    for name, strokes in SHAPES.items():
        panel.draw(strokes, shift=0.02)
        assert panel.answer == name
    assert np.array_equal(emulator.load(panel.download("↓ Run", tmp_path)).weights, machine.weights)

    # Back into the first correction, where some of the registers have been written.
    timeline = panel.page.locator("#timeline").bounding_box()
    left, middle = timeline["x"], timeline["y"] + timeline["height"] / 2
    panel.page.mouse.move(left + timeline["width"] - 4, middle)
    panel.page.mouse.down()
    panel.page.mouse.move(left + 0.38 * timeline["width"], middle, steps=4)
    panel.page.mouse.up()
    assert panel.text("#where") == "Streamed · frame 0 · update"
    then = machine.history.at(int(panel.page.input_value("#cycle")))[0]
    panel.page.locator(".layer canvas").click()
    written, ahead = np.flatnonzero(then), np.flatnonzero(then != machine.weights[0])
    addresses = [*written[[0, -1]], *ahead[[0, -1]], *ahead[ahead > written[-1]][:2]]
    assert [panel.register(each) for each in addresses] == then[addresses].tolist()


def test_the_keyboard_alone_runs_steps_and_inspects(panel_of):
    panel = panel_of(emulator.build("textbook"))
    panel.press("f", "s", "s", "Shift+C")
    assert panel.text("#where") == "Pass 1 · frame 1 · sum"
    assert panel.page.input_value("#cycle") == "10"
    panel.press(*"+++++", "Space")
    expect(panel.page.locator("#stop")).to_have_text("Converged")
    expect(panel.page.locator("#run")).to_have_text("Run")
    assert (panel.page.input_value("#cycle"), panel.text("#score")) == ("94", "100% right")
    panel.press(*["Tab"] * 11, "Enter")  # past the header and the retina, to the registers
    assert (panel.text("#register-value"), panel.text(".bits")) == ("−2", "1" * 15 + "0")
    panel.press("ArrowRight", "ArrowRight")
    assert panel.text("#register-value") == "1"
    panel.press("Home")
    assert panel.text("#register-value") == "0"
    panel.press("Escape", "x", "1")  # a dark retina is taught as the first class
    assert panel.text("#verdict") == "Wrong: w += x"


def test_the_retina_takes_keys_and_dropped_pictures(panel_of):
    panel = panel_of(emulator.build(SLATE))
    panel.page.locator("#retina canvas").focus()
    panel.press("ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight", "ArrowDown", "Enter")
    assert np.argwhere(panel.retina()).tolist() == [[1, 0], [1, 1], [1, 2], [2, 2]]

    picture = np.random.default_rng(0).random((16, 16)) < 0.2
    Image.fromarray(picture.repeat(3, 0).repeat(3, 1)).save(file := io.BytesIO(), "PNG")
    carried = panel.page.evaluate_handle(
        """bytes => {
            const carried = new DataTransfer();
            carried.items.add(new File([new Uint8Array(bytes)], "dots.png"));
            return carried;
        }""",
        list(file.getvalue()),
    )
    panel.page.dispatch_event("#retina canvas", "drop", {"dataTransfer": carried})
    assert np.array_equal(panel.retina(), picture)

    panel.page.locator("#a-units canvas").click()
    panel.settle()
    unit, board = int(panel.page.input_value("[name=unit]")), emulator.build(SLATE).association
    lines = [*board.excitatory[unit], *board.inhibitory[unit]]
    pins = panel.page.locator(".pins li").all_text_contents()
    assert pins == [
        f"{'+−'[pin >= 5]}{line // 16},{line % 16}{picture.flat[line]:d}"
        for pin, line in enumerate(lines)
    ]


def test_a_machine_is_changed_and_its_program_downloaded(panel_of, tmp_path):
    panel = panel_of(emulator.build("textbook"))
    panel.press("p")
    panel.click("Change…")
    panel.page.get_by_label("weight bits").fill("64")
    panel.click("Start again")
    assert "from 2 to 32, got 64" in panel.text("#refusal")
    panel.page.get_by_label("weight bits").fill("4")
    panel.page.select_option("[name='training.rule']", "forced")
    panel.click("Start again")
    assert panel.text("#where") == "Before the first cycle"
    program = emulator.build(panel.download("↓ Program", tmp_path)).program
    assert (program.decision.weight_bits, program.training.rule) == (4, "forced")


def test_each_kind_of_view_is_painted(panel_of):
    panel = panel_of(emulator.build("xor-backprop"))
    for name, title in {
        "kohonen": "Units among the examples",
        "hopfield": "Recall of its examples",
        "sunspots": "Forecasts, over their targets",
        "vibration": "Weights on the retina",
        "xor-associative": "Decision boundary",
    }.items():
        panel.page.select_option("#machines", name)
        panel.settle()
        panel.click("Step forward")
        assert panel.text("#portrait-title") == title
        assert panel.page.evaluate(ALL_PAINTED)
        assert panel.page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    panel.page.select_option("#machines", "sonar")
    assert panel.text("#command") == "neurocomputer panel sonar --data PATH"


def test_labels_are_text(panel_of):
    markup = "<img src=x><b>bold</b>"
    rows = [[0, 0, markup], [1, 1, "</span><i>"], [0, 1, "third"]]
    panel = panel_of(emulator.build({"description": markup, "training": {"examples": rows}}))
    panel.press("p", "p")
    panel.page.locator(".layer canvas").click()
    assert panel.text("#about") == markup
    assert markup in panel.text("#decision") and markup in panel.text("#inspector")
    assert panel.page.locator("img[src=x], b:text-is('bold')").count() == 0

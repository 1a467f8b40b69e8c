"""How long the front panel's requests take, over HTTP, on small machines and a large one."""

import base64
import json
import statistics
import threading
import time
from collections.abc import Iterable
from http.client import HTTPConnection

import numpy as np

import emulator
from emulator.panel.desk import Desk
from emulator.panel.server import LOOPBACK, Server

_MACHINES = {
    "textbook": ("textbook", {}),
    "letters": ("letters", {}),
    "kohonen": ("kohonen", {}),
    "100,000 A-units": ("letters", {"association.units": 100_000, "training.margin": 50_000}),
}
_ROUNDS, _PASSES = 20, 5


def _measure(desk: Desk, connection: HTTPConnection) -> dict[str, list[float]]:
    rng, times = np.random.default_rng(0), {}

    def ask(action: str, body: dict[str, object]) -> dict:
        connection.request("POST", f"/do/{action}?edition={desk.edition}", json.dumps(body))
        view = json.load(connection.getresponse())
        assert "error" not in view, view
        return view

    def timed(name: str, action: str, bodies: Iterable[dict[str, object]]) -> None:
        times[name] = []
        for body in bodies:
            start = time.perf_counter()
            ask(action, body)
            times[name].append(time.perf_counter() - start)

    def drawing() -> dict[str, object]:
        surface = desk.session.surface
        shares = rng.random(len(surface.low))
        if surface.is_picture:
            return {"cells": base64.b64encode(np.uint8(255 * (shares < 0.3))).decode()}
        return {"cells": (surface.low + shares * (surface.high - surface.low)).tolist()}

    timed("a new pass", "step", [{"by": "pass"}] * _PASSES)
    last = ask("look", {})["last"]
    while not ask("look", {})["curve"]["whole"]:  # as the page does when it is idle
        pass
    timed("seek", "goto", [{"cycle": int(each)} for each in rng.integers(last, size=_ROUNDS)])
    ask("goto", {"cycle": last // 10})
    timed("a cycle", "step", [{"by": "cycle"}] * _ROUNDS)
    timed("a frame", "step", [{"by": "frame"}] * _ROUNDS)
    ask("goto", {"cycle": last})
    timed("a register", "choose", [{"unit": 0, "address": n % 2} for n in range(_ROUNDS)])
    ask("choose", {})
    timed("draw", "draw", [drawing() for _ in range(_ROUNDS)])
    has_classes = desk.program.has_classes
    timed("teach", "teach", [{"label": n % 2} if has_classes else {} for n in range(_ROUNDS)])
    return times


def main() -> None:
    print("milliseconds for a request and its whole view: median (slowest)")
    for name, (program, keys) in _MACHINES.items():
        for _ in range(2):  # the first round loads the kernels
            server = Server(desk := Desk(emulator.build(program, keys)), 0)
            connection = HTTPConnection(LOOPBACK, server.listener.getsockname()[1])
            (thread := threading.Thread(target=server.serve_until_stopped)).start()
            try:
                times = _measure(desk, connection)
            finally:
                connection.close()
                server.should_exit = True
                thread.join()
        told = (
            f"{request} {1e3 * statistics.median(each):.0f} ({1e3 * max(each):.0f})"
            for request, each in times.items()
        )
        print(f"{name}: {', '.join(told)}", flush=True)


if __name__ == "__main__":
    main()

"""Every target. Each takes `pick(choices)` and an empty folder."""

from tests.fuzz import data, programs, runs

TARGETS = {
    target.__name__: target
    for target in (
        programs.program,
        runs.run_file,
        data.program_text,
        data.wiring,
        data.idx,
        data.npz,
        data.n_mnist,
        data.patterns,
    )
}

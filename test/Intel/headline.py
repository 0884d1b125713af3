"""Fails if a headline kernel spills, narrows its messages, or wastes the GPU.

After a gain, record it with: PYTHONPATH=. python3 test/Intel/headline.py --record
"""

# RUN: %python %s

import json
import statistics
import sys
from pathlib import Path

from bench.programs import HEADLINE
from bench.xe import figures, plans
from bench.xe.devices import DEVICES

RECORD = Path(__file__).parent / "Inputs" / "bytes_per_message.json"

problems = plans.read_problems(HEADLINE)
widths = {}
for device in ("acm-g10", "pvc"):
    gpu = DEVICES[device]
    widths[device] = {}
    for problem in problems:
        (kernel,) = figures.measure(problem, gpu)
        assert kernel.scratch_bytes == 0, f"{problem.name} spills on {device}"
        assert kernel.tile.instructions_per_byte <= gpu.product.budget, kernel
        assert kernel.resident_threads >= 0.9 * gpu.threads_per_core, kernel
        widths[device][problem.name] = round(kernel.tile.bytes_per_message)
    assert min(widths[device].values()) >= 128, widths[device]
    assert statistics.median(widths[device].values()) >= 256, widths[device]

if sys.argv[1:] == ["--record"]:
    RECORD.write_text(json.dumps(widths, indent=2) + "\n")
recorded = json.loads(RECORD.read_text())
narrower = [
    f"{name} on {device}: {width} bytes a message, down from {recorded[device][name]}"
    for device, kernels in widths.items()
    for name, width in kernels.items()
    if width < recorded[device][name]
]
assert not narrower, "\n".join(narrower)

# RUN: %python %s
"""Random chains of upstream's ops give upstream's values.

GPUPRIM_DRAWS sets the number of chains, and GPUPRIM_SEED the first one's seed.
"""

import os

from chains import draw_function
from differential import compare

BATCH = 50

first = int(os.environ.get("GPUPRIM_SEED", "0"))
seeds = range(first, first + int(os.environ.get("GPUPRIM_DRAWS", "40")))
for start in range(0, len(seeds), BATCH):
    compare("".join(map(draw_function, seeds[start : start + BATCH])))

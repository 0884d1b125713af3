"""Copies the code of the first gpu.binary from MLIR text to standard output."""

import re
import sys

match = re.search(r'(?:bin|assembly) = "([^"]*)"|, "([^"]*)">\]', sys.stdin.read())
if match is None:
    sys.exit("the input holds no gpu.binary")
sys.stdout.buffer.write(
    re.sub(
        rb"\\(\\|..)",
        lambda escape: b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)]),
        (match[1] or match[2]).encode(),
    )
)

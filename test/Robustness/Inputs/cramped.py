"""Runs a command whose writes to files fail after 100 bytes, and prints its output."""

import resource
import subprocess
import sys


def cramp():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


ran = subprocess.run(sys.argv[1:], capture_output=True, preexec_fn=cramp)
sys.stdout.buffer.write(ran.stdout + ran.stderr)
sys.exit(ran.returncode)

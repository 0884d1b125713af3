"""Exits, forks and interrupts, each in a process of its own."""

import subprocess
import sys
import textwrap
import unittest

PRELUDE = """
import atexit, gc, itertools, os, signal, threading
handlers = []
atexit.register(lambda: [handler() for handler in handlers])
import gpuprim as gp, numpy as np
x = np.float32([-1, 2])
SOURCE = '''func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = gpuprim.eltwise abs %x : tensor<2xf32> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}'''

def repeat_in_daemon(step):
    has_begun = threading.Event()
    def work():
        for count in itertools.count(1):
            step(count)
            has_begun.set()
    threading.Thread(target=work, daemon=True).start()
    has_begun.wait()
"""


class Process(unittest.TestCase):
    def run_script(self, script):
        command = [
            sys.executable,
            "-W",
            "ignore",
            "-c",
            PRELUDE + textwrap.dedent(script),
        ]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_exit_while_daemons_build_and_run(self):
        output = self.run_script("""
            repeat_in_daemon(lambda count: gp.reorder(np.ones(count, "float32")))
            repeat_in_daemon(lambda count: gp.eltwise("abs", x))

            def finish_in_a_thread():
                is_asked.set()
                thread.join()
            is_asked = threading.Event()
            work = lambda: is_asked.wait() and print(gp.eltwise("abs", x))
            thread = threading.Thread(target=work, daemon=True)
            thread.start()
            handlers.append(finish_in_a_thread)
        """)
        self.assertEqual(output, "[1. 2.]\n")

    def test_fork(self):
        output = self.run_script("""
            def in_child(work):
                if os.fork() == 0:
                    try:
                        print(work())
                    except gp.Error as error:
                        print(error)
                    raise SystemExit
                assert os.wait()[1] == 0

            bundle = gp.compile(SOURCE, targets="xe-hpc")
            repeat_in_daemon(lambda count: gp.compile(SOURCE, targets="xe2"))
            in_child(lambda: gp.eltwise("square", bundle["f"](x)))
            bundle["f"](x)
            in_child(lambda: bundle["f"](x))
            print(bundle["f"](x))
        """)
        self.assertRegex(output, r"^\[1. 4.]\n.* was forked .*'spawn'\n\[1. 2.]\n$")

    def test_interrupts_and_finalizers(self):
        output = self.run_script("""
            bundle = gp.compile(SOURCE)
            negate = lambda x: gp.eltwise("linear", x, -1)
            gp.fuse(negate)(x)
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            for microseconds in range(1, 400):
                try:
                    signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6)
                    gp.fuse(negate)(x)
                    signal.setitimer(signal.ITIMER_REAL, 0)
                except KeyboardInterrupt:
                    pass
            print(negate(x))

            class Owner:
                def __del__(self):
                    try:
                        self.function(x)
                    except gp.Error:
                        pass
                    print("collected")
            owner = Owner()
            owner.cycle, owner.function = owner, gp.Bundle(bundle.data)["f"]
            owner.function(x)
            del owner
            gc.collect()
        """)
        self.assertEqual(output, "[ 1. -2.]\ncollected\n")

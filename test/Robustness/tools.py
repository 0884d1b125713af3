# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The tools under a server: on sockets, short of memory, and on endless lists."""

import socket
import subprocess
from pathlib import Path

import capped
import ml_dtypes
import numpy as np
from capped import refuses
from harness import main

SOURCE = (
    "func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> { return %x : tensor<4xf32> }"
)


def test_standard_streams_may_be_sockets():
    ours, theirs = socket.socketpair()
    ours.sendall(SOURCE.encode())
    ours.shutdown(socket.SHUT_WR)
    command = ["gpuprim-opt", "-", "-o", "/dev/stdout"]
    subprocess.run(command, stdin=theirs, stdout=theirs, check=True)
    assert b"func.func @f" in ours.recv(1000)


def test_an_8_bit_float_is_not_read_as_another():
    for name in ("float8_e5m2", "float8_e4m3fn"):
        np.save(name, np.array([1, 2, 8], getattr(ml_dtypes, name)))
    for element, right, wrong in [
        ("f8E5M2", "float8_e5m2", "float8_e4m3fn"),
        ("f8E4M3FN", "float8_e4m3fn", "float8_e5m2"),
    ]:
        source = f"""
          func.func @f(%x: tensor<3x{element}>) -> tensor<3xf32> {{
            %y = gpuprim.reorder %x : tensor<3x{element}> -> tensor<3xf32>
            return %y : tensor<3xf32>
          }}"""
        command = ["gpuprim-compile", "-", "--target=xe-hpc", "-o", "f.gpb"]
        subprocess.run(command, input=source, text=True, check=True)
        run = ["gpuprim-run", "f.gpb", "--output=y.npy"]
        subprocess.run([*run, f"--input={right}.npy"], check=True)
        assert np.load("y.npy").tolist() == [1, 2, 8]
        result = subprocess.run(
            [*run, f"--input={wrong}.npy"], capture_output=True, text=True, check=False
        )
        assert result.returncode == 1
        assert f"expected uint8 for {element}, found" in result.stderr


def test_running_out_of_memory():
    if capped.IS_SANITIZED:
        return
    gaps = """
      !t = tensor<2xf32, #gpuprim.layout<a, strides = [100000000]>>
      func.func @f() -> !t {
        %c = arith.constant dense<[1.0, 2.0]> : !t
        return %c : !t
      }"""
    message = ": out of memory"
    refuses(message, "gpuprim-opt", "--gpuprim-pipeline=target=xe2", text=gaps)
    refuses(message, "gpuprim-compile", "-", "--target=xe2", "--explain", text=gaps)
    options = [f"--{name}=" + "," * 1400 for name in ("stag", "dtag")]
    refuses(message, "gpuprim-bench", "--list", "--reorder", *options, "2x3")


def test_lists_that_repeat_much_text():
    Path("long").write_text("#" * (15 << 20))
    refuses("at most 64 MiB of batch files", "gpuprim-bench", *["--batch=long"] * 5)
    Path("long").write_text(f"--reorder --stag={',' * 300} 4_n{'a' * (1 << 20)}")
    refuses("take more than 256 MiB", "gpuprim-bench", "--batch=long")
    Path("long").unlink()


main(globals())

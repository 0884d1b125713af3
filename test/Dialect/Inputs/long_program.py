"""Prints a function of many ops. Usage: long_program.py KIND COUNT"""

import sys


def shuffle(name: str, step: int) -> str:
    attributes = f"{{axis = 0, group_size = {(2, 3, 5, 7)[step % 4]}}}"
    return f"{name} = gpuprim.shuffle %v{step} {attributes} : !t -> !t"


def add(step: int, other: str) -> str:
    return f"%v{step + 1} = gpuprim.binary add %v{step}, {other} : !t, !t -> !t"


def main(kind: str, count: int) -> None:
    arguments = [f"%v{i}" for i in range(count if kind == "sum" else 1)]
    print("!t = tensor<2310xf32>")
    print(f"func.func @main({', '.join(f'{a}: !t' for a in arguments)}) -> !t {{")
    if kind == "sum":
        types = ", ".join(["!t"] * count)
        print(f"%v{count} = gpuprim.sum {', '.join(arguments)} : {types} -> !t")
    for step in range(count):
        if kind == "chain":
            print(add(step, "%v0"))
        elif kind == "shuffles":
            print(shuffle(f"%v{step + 1}", step))
        elif kind == "butterflies":
            print(shuffle(f"%s{step}", step))
            print(add(step, f"%s{step}"))
    print(f"return %v{count} : !t\n}}")


main(sys.argv[1], int(sys.argv[2]))

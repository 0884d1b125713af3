"""Parses what iga64 prints."""

import re
from dataclasses import dataclass

from ..programs import ToolError


@dataclass(frozen=True, order=True)
class Message:
    is_slm: bool
    #: "load", "store" or "atomic".
    action: str
    lanes: int
    size: int


@dataclass(frozen=True)
class Instruction:
    lanes: int
    message: Message | None
    #: The position to which it may jump.
    target: int | None


INSTRUCTION = re.compile(r"(?:\(\S+\))?\s+([a-z]\S*)(?:\s+\((\d+)\|M\d+\))?")
LABEL = re.compile(r"\bL\d+\b")
JUMPS = {"goto", "jmpi", "if", "else", "while"}
#: The binding table index, a descriptor's low byte, that stands for SLM.
SLM_INDEX = 0xFE


def parse_lsc_message(comment: str, lanes: int) -> Message | None:
    """Xe-HPG and later name a message like `load.ugm.d32x4.a64`."""
    pattern = r"(load|store|atomic)\w*\.(ugm|slm)\.d(\d+)(?:u32)?(?:x(\d+))?"
    if not (match := re.search(pattern, comment)):
        return None
    action, memory, bits, count = match.groups()
    size = lanes * int(bits) // 8 * int(count or 1)
    return Message(memory == "slm", action, lanes, size)


def parse_data_port_message(code: str, comment: str, lanes: int) -> Message | None:
    """Earlier GPUs describe one like `untyped surface read with xyzw`."""
    if not (verb := re.search(r"\b(atomic|read|write)\b", comment)):
        return None
    action = {"read": "load", "write": "store"}.get(verb[0], verb[0])
    is_slm = int(re.findall(r"0x\w+", code)[-1], 16) & 0xFF == SLM_INDEX
    if block := re.search(r"oword.* x(\d+)", comment):
        return Message(is_slm, action, 1, 16 * int(block[1]))
    lane_bytes = 4
    if channels := re.search(r"with ([xyzw]+)", comment):
        lane_bytes = 4 * len(channels[1])
    elif bits := re.search(r"\b(\d+)b\b", comment):
        lane_bytes = int(bits[1]) // 8
    return Message(is_slm, action, lanes, lanes * lane_bytes)


def parse(assembly: str) -> list[Instruction]:
    labels: dict[str, int] = {}
    parsed: list[tuple[int, Message | None, str]] = []
    # A thread loads its own arguments before it sets its control register.
    has_arguments = "cr0.0" not in assembly
    for line in assembly.splitlines():
        code, _, comment = line.partition("//")
        if label := LABEL.match(code):
            labels[label[0]] = len(parsed)
        elif (match := INSTRUCTION.match(code)) and match[1] not in ("nop", "illegal"):
            opcode, lanes = match[1].partition(".")[0], int(match[2] or 1)
            has_arguments = has_arguments or "cr0.0" in code
            message = None
            if opcode.startswith("send") and has_arguments:
                message = parse_lsc_message(comment, lanes)
                message = message or parse_data_port_message(code, comment, lanes)
            # Of two labels, the first is only where to look for waiting lanes.
            jump = LABEL.findall(code)[-1] if opcode in JUMPS else ""
            parsed.append((lanes, message, jump))
    if not any(message for _, message, _ in parsed):
        raise ToolError("iga64 printed no message in a form that is known here")
    return [
        Instruction(lanes, message, labels.get(jump)) for lanes, message, jump in parsed
    ]

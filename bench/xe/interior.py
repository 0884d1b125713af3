"""Finds the instructions that a thread runs for an interior tile."""

import math

from xe.assembly import Instruction
from xe.plans import Plan, Traffic


def list_sizes(code: list[Instruction], action: str) -> list[float]:
    """The bytes for each lane of each global message."""
    messages = [instruction.message for instruction in code]
    return [
        message.size / message.lanes
        for message in messages
        if message and message.action == action and not message.is_slm
    ]


def is_for_borders(branch: list[Instruction], traffic: Traffic) -> bool:
    """Row ends and a buffer's last bytes take narrower messages than an interior."""
    stores = list_sizes(branch, "store")
    sizes = stores or list_sizes(branch, "load")
    planned = [
        operand.lane_bytes
        for operand in traffic.operands
        if operand.is_output == bool(stores) and operand.messages > 0
    ]
    return bool(sizes and planned) and max(sizes) < min(planned)


def is_for_special_values(branch: list[Instruction]) -> bool:
    """Only Intel's exact division branches again with no access to memory."""
    jumps = sum(instruction.target is not None for instruction in branch)
    return jumps > 1 and not any(instruction.message for instruction in branch)


def count_unrolled_tiles(loop: list[Instruction], plan: Plan, simd: int) -> int:
    """Intel's compiler may unroll the loop over tiles, and its stores show that."""
    assert plan.traffic
    threads = plan.traffic.tiles * plan.group_size // simd
    outputs = [operand for operand in plan.traffic.operands if operand.is_output]
    planned = sum(
        math.ceil(each.messages / threads) * each.lane_bytes for each in outputs
    )
    return max(int(sum(list_sizes(loop, "store")) / planned), 1) if planned else 1


def count_runs(code: list[Instruction], plan: Plan, simd: int) -> list[float]:
    """How often each instruction runs for a tile. In doubt, a branch is taken."""
    assert plan.traffic
    jumps = [
        (position, instruction.target)
        for position, instruction in enumerate(code)
        if instruction.target is not None
    ]
    runs = [1.0] * len(code)
    for end, start in jumps:
        loop = code[start : end + 1] if start < end else []
        if plan.steps > 1 and list_sizes(loop, "load"):
            share = 1 / count_unrolled_tiles(loop, plan, simd)
            runs = [1 / plan.steps] * len(code)
            runs[start : end + 1] = [share] * len(loop)
    for position, target in jumps:
        branch = code[position + 1 : target]
        if is_for_borders(branch, plan.traffic) or is_for_special_values(branch):
            runs[position + 1 : target] = [0] * len(branch)
    return runs

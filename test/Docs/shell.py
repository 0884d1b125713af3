"""Runs a page's commands in one shell, so that each sees what the last one left."""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from blocks import Block, PageError, matches

COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@dataclass
class Step:
    line: int
    commands: str
    shown_output: str | None = None


class Shell:
    def __init__(self, logs: Path, folder: Path) -> None:
        self.logs = logs
        self.folder = folder
        self.steps: list[Step] = []

    def add_commands(self, block: Block) -> None:
        self.steps.append(Step(block.line, block.text))

    def add_transcript(self, block: Block) -> None:
        if not block.text.startswith("$ "):
            raise PageError(block.line, "a console block starts with '$ '")
        for command, output in COMMAND.findall(block.text):
            if re.search(r"\berror:", output):
                command = f"if {command}\nthen false; fi"
            self.steps.append(Step(block.line, command, output))

    def add_file(self, line: int, path: Path, text: str) -> None:
        save = f"mkdir -p {path.parent}; printf %s {shlex.quote(text)} > {path}"
        self.steps.append(Step(line, save))

    def add_python(self, blocks: list[Block]) -> None:
        # Blank lines give tracebacks the page's line numbers.
        text = ""
        for block in blocks:
            text += "\n" * (block.line - text.count("\n")) + block.text
        self.add_file(blocks[0].line, Path("page.py"), text)
        self.steps.append(Step(blocks[0].line, "python3 page.py"))

    def run(self) -> None:
        logs = [self.logs / f"{index}.log" for index in range(len(self.steps))]
        # The shell goes on after a failed `a && b`, unless its status is tested.
        script = "".join(
            f"{{ {step.commands}\n[ $? = 0 ]; }} &> {shlex.quote(str(log))}\n"
            for step, log in zip(self.steps, logs, strict=True)
        )
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            check=False,
        )
        ran = [
            (step, log.read_text(errors="replace"))
            for step, log in zip(self.steps, logs, strict=True)
            if log.exists()
        ]
        if result.returncode != 0:
            step, output = ran[-1] if ran else (self.steps[0], "")
            raise PageError(step.line, f"this failed:\n{step.commands}\n{output}")
        for step, output in ran:
            if step.shown_output is not None and not matches(step.shown_output, output):
                raise PageError(step.line, f"{step.commands}\nprinted:\n{output}")

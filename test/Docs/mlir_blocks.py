"""Parses and verifies MLIR blocks, after declaring the values that they lack."""

import re
import subprocess
from dataclasses import dataclass, field

from blocks import Block, PageError

ERROR = re.compile(r"^<stdin>:(\d+):(\d+): error: (.*)", re.MULTILINE)
WRONG_TYPE = re.compile(r"use of value '(.*?)' expects different .*: '(.*)' vs 'none'")
# What an op reports that is shown without the op or the symbol that it needs.
LACKS_CONTEXT = re.compile(r"expects parent op|must be the result of|does not exist")


@dataclass
class Snippet:
    block: Block
    types: dict[str, str] = field(default_factory=dict)

    def render(self) -> str:
        declarations = " ".join(
            f"{name} = builtin.unrealized_conversion_cast to {kind}"
            for name, kind in self.types.items()
        )
        # A line that holds only a type becomes a function that takes one.
        body = re.sub(
            r"^tensor<.*>$",
            lambda match: f"func.func private @f{match.start()}({match[0]})",
            self.block.text,
            flags=re.MULTILINE,
        )
        return f"{declarations}\n{body}"

    def learn(self, message: str, text_at_error: str) -> bool:
        """Returns whether the message told of a value to declare."""
        if message == "use of undeclared SSA value name":
            name = re.split(r"(?!^)[^\w.$]", text_at_error)[0]
            self.types[name] = "none"
        elif match := WRONG_TYPE.match(message):
            self.types[match[1]] = match[2]
        elif not LACKS_CONTEXT.search(message):
            raise PageError(self.block.line, message)
        else:
            return False
        return True


def verify_once(snippets: list[Snippet]) -> list[Snippet]:
    """Returns the snippets that have changed, and so need another try."""
    lines = [
        (snippet, text)
        for snippet in snippets
        for text in [*snippet.render().splitlines(), "// -----"]
    ]
    result = subprocess.run(
        ["gpuprim-opt", "--split-input-file"],
        input="".join(f"{text}\n" for _, text in lines),
        capture_output=True,
        text=True,
        check=False,
    )
    errors = ERROR.findall(result.stderr)
    if result.returncode != 0 and not errors:
        raise PageError(snippets[0].block.line, result.stderr)
    changed = []
    for line, column, message in errors:
        snippet, text = lines[int(line) - 1]
        if snippet.learn(message, text[int(column) - 1 :]):
            changed.append(snippet)
    return [snippet for snippet in snippets if snippet in changed]


def verify_mlir(blocks: list[Block]) -> None:
    snippets = [Snippet(block) for block in blocks]
    while snippets:
        snippets = verify_once(snippets)

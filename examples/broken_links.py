# friday-dev exec examples/broken_links.py '{"folder": "docs"}' --autonomy read-only
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from friday_agent_sdk import AgentContext, AgentResult, agent, err, ok, parse_input

RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:|/|#)([^)#?\s]+)")


@dataclass
class Options:
    folder: str
    skip: list[str] = field(default_factory=lambda: ["node_modules"])


@dataclass
class BrokenLink:
    file: str
    line: int
    target: str


def broken_links(page: Path) -> Iterator[BrokenLink]:
    in_code = False
    for number, line in enumerate(page.read_text(errors="replace").splitlines(), start=1):
        in_code ^= line.lstrip().startswith("```")
        for target in [] if in_code else RELATIVE_LINK.findall(line):
            if not (page.parent / unquote(target)).exists():
                yield BrokenLink(page.as_posix(), number, target)


@agent(id="broken-links", version="1.0.0", description="Finds Markdown links to missing files", input_schema=Options)
def execute(prompt: str, ctx: AgentContext) -> AgentResult:
    options = parse_input(prompt, Options)
    if not Path(options.folder).is_dir():
        return err(f"There is no folder {options.folder}.")
    pages = sorted(page for page in Path(options.folder).rglob("*.md") if not set(options.skip) & set(page.parts))
    ctx.stream.progress(f"Reading {len(pages)} pages")
    return ok({"broken": [link for page in pages for link in broken_links(page)]})

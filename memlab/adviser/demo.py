"""`memlab demo`: ten days with the adviser. Only Ana's lines are written here; the replies are computed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich import box, panel, rule, table
from rich.console import Console
from rich.text import Text

from memlab.adviser.assistant import Assistant, Reply
from memlab.adviser.company import TrainingOffice, load_company
from memlab.adviser.phrases import phrase
from memlab.store import Store

DAY_ZERO = datetime(2026, 2, 28, 9, tzinfo=UTC)
console = Console(highlight=False, markup=False, emoji=False)


def demo() -> None:
    console.width = min(console.width, 100)
    console.print("Ana, an invented employee, talks to her company's training adviser.", style="bold")
    console.print("It runs offline, with no language model, on a temporary database.")
    console.print("Loading the embedding model...", style="dim")
    with TemporaryDirectory() as folder:
        context = _story(Path(folder)).context
    _heading("The context that a model would get for Ana's question")
    size = f"{context.tokens} of {context.budget} tokens"
    console.print(panel.Panel(Text(str(context)), subtitle=size, border_style="dim"))
    console.print("\nNext: `memlab chat` to talk to it yourself, or `memlab lab` for the course.")


def _story(folder: Path) -> Reply:
    with _scene(folder, 1, "Ana introduces herself") as adviser:
        _say(adviser, "I prefer online courses.")
        _say(adviser, "I have experience with Docker, and I work on project Alpha.")
        _say(adviser, "I want to learn Japanese.")
        rows: list[Any] = [(m.content, m.type, m.source, m.confidence) for m in adviser.user.list()]
        _table("What memory holds", ["content", "type", "source", "confidence"], rows)
    with _scene(folder, 4, "From Alpha to Beta") as adviser:
        versions = adviser.user.history(_say(adviser, "Now I work on project Beta.").saved[0].id)
        rows = [(m.content, f"day {(m.created_at - DAY_ZERO).days}", m.state) for m in versions]
        _table("A change makes a new version", ["content", "saved", "state"], rows)
    with _scene(folder, 7, "Forgetting a goal") as adviser:
        _say(adviser, "Forget that I want to learn Japanese.")
        left = sum(path.read_bytes().count(b"Japanese") for path in folder.glob("memory.db*"))
        console.print(f'"Japanese" now occurs {left} times in the bytes of the database, messages included.')
    with _scene(folder, 10, "A new conversation") as adviser:
        hits = adviser.user.search(question := "Which course format do I prefer?", k=3)
        rows = [(h.memory.content, h.score, h.relevance, h.recency, h.confidence) for h in hits]
        _table(f"Recall for: {question}", ["memory", "score", "relevance", "recency", "confidence"], rows)
        advice = _say(adviser, "I want to improve at Kubernetes. What do you recommend?")
        _say(adviser, "Intermediate.")
        _say(adviser, "Sign me up for the first one.")
        console.print("Before Ana can answer, the store and the training office are closed.")
    with _scene(folder, 10, "After a restart") as adviser:
        _say(adviser, "Where were we?")
        _say(adviser, "Yes.")
        checks = [check for row in adviser.user.usage() for check in row.get("checks", ())]
        rows = [(check["fact"], check["against"], check["outcome"]) for check in checks]
        _table("Checked again before acting", ["fact", "against", "outcome"], rows)
    return advice


@contextmanager
def _scene(folder: Path, day: int, title: str) -> Iterator[Assistant]:
    """Each scene opens the files afresh, so whatever the adviser knows came from them."""
    _heading(f"Day {day}: {title}")
    office = TrainingOffice(load_company(), folder / "office.db")
    with closing(office), Store(folder / "memory.db", clock=lambda: DAY_ZERO + timedelta(days=day)) as store:
        yield Assistant(store.user("ana"), session=f"day-{day}", office=office)


def _say(adviser: Assistant, message: str) -> Reply:
    reply, lines = adviser.say(message), table.Table.grid(padding=(0, 2))
    text = reply.text.removeprefix(phrase("en", "offline")).strip()  # said once, at the start
    lines.add_row(Text("Ana", "bold cyan"), Text(message, "cyan"))
    lines.add_row(Text("Adviser", "bold green"), Text(text))
    lines.add_row("", Text(f"tools: {', '.join(call.name for call in reply.tool_calls)}", "dim"))
    console.print(lines, "")
    return reply


def _heading(title: str) -> None:
    console.print("", rule.Rule(Text(title, "bold"), style="dim", align="left"), "")


def _table(title: str, columns: list[str], rows: list[Any]) -> None:
    shown = table.Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        shown.add_row(*(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row))
    console.print(Text(title, "italic"), shown)

"""`memlab chat` and `memlab demo`."""

import json
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from memlab.cli.store import Accept, open_for_saving
from memlab.errors import InvalidInput, MemlabError

if TYPE_CHECKING:
    from memlab.adviser.assistant import Assistant
    from memlab.llm.agent import AgentReply, MemoryAgent
    from memlab.schema import Memory
    from memlab.store import Store

HELP = "/why shows the last reply's tool calls and memories, /context its context, /memories all. /quit ends."


def chat(
    database: Annotated[
        str, Argument(metavar="[DB]", help="A SQLite file or a postgresql:// URL.")
    ] = "memory.db",
    user: Annotated[str, Option(help="Who you are.")] = "me",
    session: Annotated[str | None, Option(help="Resume the conversation with this id.")] = None,
    model: Annotated[str | None, Option(help="Such as ollama:llama3.2. Without one, it is offline.")] = None,
    option: Annotated[
        list[str] | None, Option(help="For the model, such as max_tokens=500. Repeatable.")
    ] = None,
    instructions: Annotated[
        str | None, Option(help="Your own agent, in place of the training adviser.")
    ] = None,
    recall: Annotated[str, Option(help="preload, or on_demand.")] = "preload",
    budget: Annotated[int, Option(help="Tokens in a context.")] = 3000,
    catalogue: Annotated[Path | None, Option(help="Your own courses, as CSV.")] = None,
    documents: Annotated[Path | None, Option(help="A folder of your own documents.")] = None,
    budgets: Annotated[Path | None, Option(help="People's training budgets, as CSV.")] = None,
    projects: Annotated[Path | None, Option(help="What each project needs, as CSV.")] = None,
    office: Annotated[Path | None, Option(help="The file of bookings; by default DB.office.")] = None,
    accept_defaults: Accept = False,
) -> None:
    """Talk to the training adviser, or to an agent with your own instructions, in Spanish or English."""
    from memlab.adviser.assistant import Assistant
    from memlab.adviser.company import TrainingOffice, load_company
    from memlab.llm import MemoryAgent, load_model

    if (option or instructions) and not model:
        raise InvalidInput(
            "--option and --instructions need a --model, such as local:HuggingFaceTB/SmolLM3-3B."
        )
    if instructions and any([catalogue, documents, budgets, projects, office]):
        raise InvalidInput("The company's files are for the training adviser, which --instructions replaces.")
    company, options = load_company(catalogue, documents, budgets, projects), dict(map(_option, option or []))
    if model:
        echo(f"Loading {model}...", err=True)
    speaker = load_model(model, **options) if model else None
    with open_for_saving(database, accept_defaults) as store, ExitStack() as stack:
        assistant: Assistant | MemoryAgent
        person = store.user(user)
        if speaker and instructions:
            assistant = MemoryAgent(
                person, speaker, session, instructions=instructions, recall=recall, budget=budget
            )
        else:
            bookings = TrainingOffice(company, office or office_beside(database))
            stack.callback(bookings.close)
            assistant = Assistant(person, speaker, session, office=bookings, recall=recall, budget=budget)
        echo(f"Talking as {user}, {f'with {model}' if model else 'offline'}. {HELP}")
        _talk(assistant, store)
        echo(f"To resume, add --session {assistant.session}")


def office_beside(database: str) -> str:
    if database == ":memory:":
        return database
    return "memlab.office" if "://" in database else f"{Path(database).expanduser()}.office"


def _option(given: str) -> tuple[str, Any]:
    """The value is read as JSON if it can be, so that 0 is a number, and as text if not."""
    name, equals, value = given.partition("=")
    if not (equals and name.isidentifier()) or name in ("name", "description", "self"):
        raise InvalidInput("Write each --option as NAME=VALUE, such as temperature=0.")
    with suppress(ValueError, RecursionError):
        return name, json.loads(value)
    return name, value


def _talk(assistant: "Assistant | MemoryAgent", store: "Store") -> None:
    reply = None
    while (line := _read_line()) not in (None, "/quit", "/exit"):
        try:
            store.refresh_policy()
            if line and line.startswith("/"):
                _show(_inspect(line, assistant, reply))
            elif line:
                reply = _answer(assistant, line)
        except MemlabError as error:
            echo(f"Error: {error}", err=True)


def _answer(assistant: "Assistant | MemoryAgent", line: str) -> "AgentReply":
    """Show the model's words as they are written, then whatever the application has to add or ask."""
    pieces: list[str] = []

    def on_text(piece: str) -> None:
        pieces.append(piece)
        _show(piece, end="")

    reply = assistant.say(line, on_text=on_text)
    written = "".join(pieces).rstrip()
    _show("" if written.endswith(reply.text) else reply.text.removeprefix(written))
    if reply.cut_short:
        echo("(The reply was cut short. To allow a longer one, raise the option max_tokens.)")
    if reply.remember_error:
        echo(f"That message was not remembered: {reply.remember_error}", err=True)
    return reply


def _read_line() -> str | None:
    try:
        return input("> " if sys.stdin.isatty() else "").lstrip("\ufeff").strip()
    except (EOFError, KeyboardInterrupt):
        return None
    except UnicodeDecodeError:
        echo("Error: the input is not UTF-8.", err=True)
        return None


def _inspect(command: str, assistant: "Assistant | MemoryAgent", reply: "AgentReply | None") -> str:
    if command == "/memories":
        return "\n".join(map(_line, assistant.user.list())) or "No memories."
    if command not in ("/why", "/context"):
        return HELP
    if reply is None:
        return "There is no reply yet."
    if command == "/context":
        return f"{reply.context}\n\n{reply.context.tokens} of {reply.context.budget} tokens."
    calls = [f"{call.name}({call.arguments}) -> {call.result}" for call in reply.tool_calls]
    refused = [f"Refused: {each.text} ({each.reason})" for each in reply.refused]
    spent = ["{} requests, {} tokens read, {} written.".format(*reply.spent)] if reply.spent.requests else []
    return "\n".join([*calls, *map(_line, reply.memories), *refused, *spent]) or "No tools and no memories."


def _line(memory: "Memory") -> str:
    notes = ", ".join([memory.type, memory.source, f"confidence {memory.confidence:.1f}", *memory.marks])
    return f"{memory.id} ({notes}) " + memory.content.replace("\n", "\n    ")


def _show(text: str, end: str = "\n") -> None:
    """Stored text and a model's words must not drive the terminal."""
    echo("".join(each for each in text if each.isprintable() or each.isspace()) + end, nl=False)


def demo() -> None:
    """Follow the adviser from day 1 to day 10. It needs no key and writes no file."""
    from memlab.adviser.demo import demo as tell

    tell()


COMMANDS = [demo, chat]

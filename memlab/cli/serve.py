"""The commands for sharing a store: serve it, hand out tokens, and move it to PostgreSQL."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from memlab.cli.adviser import office_beside
from memlab.cli.store import Accept, Embedder, Types, open_for_saving, open_store
from memlab.errors import MemlabError, Refused
from memlab.serve import TOKEN_DAYS

if TYPE_CHECKING:
    from memlab.serve.tokens import Token

DEFAULT = "memory.db"
Database = Annotated[
    str, Argument(metavar="DB", envvar="MEMLAB_DB", help="A SQLite file or a postgresql:// URL.")
]
UserId = Annotated[str, Option(help="The person's id.")]


def serve(
    database: Database = DEFAULT,
    host: Annotated[str, Option(help="Beyond loopback, put a proxy with TLS in front.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    embedder: Embedder = None,
    model: Annotated[str | None, Option(help="A language model for /chat, such as ollama:llama3.2.")] = None,
    catalogue: Annotated[Path | None, Option(help="Your own courses for /chat, as CSV.")] = None,
    documents: Annotated[Path | None, Option(help="A folder of your own documents for /chat.")] = None,
    office: Annotated[Path | None, Option(help="The file of bookings; by default DB.office.")] = None,
    type: Types = None,
    accept_defaults: Accept = False,
) -> None:
    """Serve the memory over HTTP, to whoever brings a token from issue-token."""
    with _needs("serve"):
        from memlab.serve.app import create_app
        from memlab.serve.listening import address, listen, run
    from memlab.adviser.assistant import Assistant
    from memlab.adviser.company import TrainingOffice, load_company
    from memlab.embedding import embed
    from memlab.llm import load_model

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    company, speaker = load_company(catalogue, documents), load_model(model) if model else None
    with (
        listen(host, port) as listener,
        open_for_saving(database, accept_defaults, embedder, type, defer_scrub=True) as store,
        closing(TrainingOffice(company, office or office_beside(database))) as bookings,
    ):
        embed(store.embedder, ["memlab"])  # loads the model, so that no request waits for it
        echo(f"Serving {store.database.name} at {address(listener)} (the API is described at /docs).")
        run(create_app(store, partial(Assistant, model=speaker, office=bookings)), listener)


def mcp(
    user: UserId,
    database: Database = DEFAULT,
    actor: Annotated[str, Option(help="The name that the log records.")] = "mcp",
    purpose: Annotated[str | None, Option(help="Save for this purpose, and recall what it allows.")] = None,
    project: Annotated[
        str | None, Option(help="Save within this project, and recall what applies there.")
    ] = None,
    embedder: Embedder = None,
    type: Types = None,
    timezone: Annotated[str | None, Option(help="The person's time zone, such as America/Lima.")] = None,
    allow_import: Annotated[
        bool, Option("--allow-import", help="Also offer a tool that imports an export.")
    ] = False,
    accept_defaults: Accept = False,
) -> None:
    """Offer one person's memory to an MCP client, over standard input and output."""
    with _needs("mcp"):
        from memlab.serve.mcp_server import create_server, serve_stdio
    from memlab.tools import Tools

    scope = None if project is None else {"project": project}
    with open_for_saving(database, accept_defaults, embedder, type) as store:
        view = store.user(user, actor=actor, purpose=purpose, scope=scope, timezone=timezone)
        if not store.policy.agent(actor).rights:
            raise Refused(
                f"The policy of {store.database.name} gives the actor {actor!r} no rights. List it in the policy's "
                f"agents, or name a listed one with --actor: {', '.join(store.policy.agents)}."
            )
        serve_stdio(create_server(Tools(view), allow_import, store.refresh_policy))


def issue_token(
    user: UserId,
    database: Database = DEFAULT,
    actor: Annotated[str, Option(help="An agent's name. The default is the person.")] = "user",
    right: Annotated[list[str] | None, Option(help="Repeat for each. An agent's default is read.")] = None,
    purpose: Annotated[list[str] | None, Option(help="What the agent may act for. Repeat for each.")] = None,
    source: Annotated[
        list[str] | None, Option(help="What it may claim. An agent's default is inferred.")
    ] = None,
    days: Annotated[int, Option(min=1, max=36500, help="Until it expires.")] = TOKEN_DAYS,
) -> None:
    """Print a new bearer token for `memlab serve`. Only its hash is kept, so it cannot be shown again."""
    from memlab.serve.tokens import issue

    with open_store(database, must_exist=False) as store:
        secret, token = issue(
            store,
            user,
            actor=actor,
            rights=_split(right),
            purposes=purpose or (),
            sources=_split(source),
            lifetime=timedelta(days=days),
        )
    echo(f"Issued {_describe(token)}", err=True)
    echo(secret)


def list_tokens(database: Database = DEFAULT) -> None:
    """Show what each token grants."""
    from memlab.serve.tokens import issued

    with open_store(database) as store:
        echo("\n".join(map(_describe, issued(store))) or "There are no tokens.")


def revoke_token(
    id: Annotated[str, Option(help="An id from list-tokens, or the token itself.")],
    database: Database = DEFAULT,
) -> None:
    """End a token. Every server refuses it from the next request on."""
    from memlab.serve.tokens import revoke

    with open_store(database) as store:
        revoke(store, id)
    echo("Revoked.")


def move(
    source: Annotated[str, Argument(help="A SQLite file. Stop whatever writes to it first.")],
    target: Annotated[str, Argument(help="The postgresql:// URL of an empty database.")],
) -> None:
    """Copy a whole store to PostgreSQL (or back) and verify the copy. All or nothing; the source is left as it is."""
    from memlab.store.journal import verify
    from memlab.store.sql.copying import copy

    with open_store(source) as old, open_store(target, must_exist=False) as new:
        events = copy(old.database, new.database, verify)
        old_name, new_name = old.database.name, new.database.name
        if old.heads() != new.heads():
            raise MemlabError(
                f"{old_name} changed while it was being copied, so {new_name} is behind it. Stop its writers, "
                "and move it again to an empty database."
            )
    echo(f"Copied and verified {sum(events.values())} events of {len(events)} owners in {new_name}.")
    echo(f"Delete {old_name} once you have switched: later erasures will not reach it.")


@contextmanager
def _needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MemlabError(f'This command needs {error.name}: pip install "memlab[{extra}]".') from None


def _split(values: list[str] | None) -> list[str]:
    """So that --right read,write works too."""
    return [each.strip() for value in values or () for each in value.split(",")]


def _describe(token: "Token") -> str:
    facts = {
        "user": token.subject,
        "actor": token.actor,
        "rights": ",".join(token.rights),
        "purposes": ",".join(token.purposes) or "none",
        "sources": ",".join(token.sources),
        "expires": f"{token.expires_at:%Y-%m-%d}" if token.expires_at else "never",
    }
    return "  ".join([token.id, *(f"{name}={value}" for name, value in facts.items())])


COMMANDS = [serve, mcp, issue_token, list_tokens, revoke_token, move]

"""The commands that work on a database. The key, if there is one, comes from MEMLAB_KEY."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, confirm, echo

import memlab
from memlab.cli.files import read_json, write_json
from memlab.errors import InvalidInput, MemlabError, NotFound, Refused

Database = Annotated[str, Argument(metavar="DB", help="A SQLite file or a postgresql:// URL.")]
Embedder = Annotated[str | None, Option(help="A sentence-transformers name or folder, if not the default.")]
Types = Annotated[list[str] | None, Option(help="A memory type of your own. Repeat for each.")]
Accept = Annotated[
    bool,
    Option(
        "--accept-defaults", help="Use memlab's own rules where the application's are unknown, or are code."
    ),
]
WOULD_LOSE = (
    "The policy of {store} would not keep all of the export as it is ({lost}). "
    "To keep it, first open the store once with the policy of the export's store: "
    "memlab.Store(DB, policy=...). To import with these changes, add --allow-loss."
)


def open_store(database: str, *, must_exist: bool = True, **options: Any) -> "memlab.Store":
    """Without `embedder`, no embedding model is loaded, so the store opens whichever model indexed it."""
    from memlab.embedding import NoEmbedder
    from memlab.store.stored_policy import Follow

    path = Path(database).expanduser()
    # A URL may hold a password, so the error below is only for file names.
    is_a_file_name = not re.search(r"(?i)://|^\s*postgres(ql)?:|password=", database)
    if must_exist and is_a_file_name and not (path.is_file() and path.stat().st_size):
        raise InvalidInput(f"There is no memlab database at {database}.")
    options.setdefault("embedder", NoEmbedder())
    options.setdefault("policy", Follow())
    return memlab.Store(database, key=os.environ.get("MEMLAB_KEY") or None, **options)


def open_with_policy(
    database: str, accept: bool, types: list[str] | None = None, purges: bool = False, **options: Any
) -> "memlab.Store":
    """For a command that could destroy, mask or expose data if it did not follow the application's policy."""
    from memlab.store.stored_policy import Follow, PolicyUnknown

    try:
        return open_store(database, policy=Follow(types or (), not accept, purges), **options)
    except PolicyUnknown as doubt:
        _ask(doubt)
        return open_store(database, policy=Follow(types or ()), **options)


def open_for_saving(
    database: str, accept: bool, embedder: str | None = None, types: list[str] | None = None, **options: Any
) -> "memlab.Store":
    """With an embedding model. The database is created if it does not exist."""
    from memlab.embedding import SentenceEmbedder

    chosen = SentenceEmbedder(embedder) if embedder else None
    return open_with_policy(database, accept, types, must_exist=False, embedder=chosen, **options)


def _person(store: "memlab.Store", user: str) -> "memlab.UserMemory":
    """Whoever runs a command holds the database, so the policy's limits on the person do not bind them."""
    return store.user(user, agent=memlab.Agent(memlab.policy.EVERYDAY_RIGHTS))


def _ask(objection: MemlabError) -> None:
    """At a terminal, the person may overrule the objection. Anywhere else it ends the command."""
    if not _at_a_terminal():
        raise objection
    confirm(f"{objection}\nGo on anyway?", abort=True, err=True)


def _at_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def verify(
    database: Database,
    heads: Annotated[Path | None, Option(help="Heads saved earlier, to reveal a log cut short.")] = None,
    save_heads: Annotated[
        Path | None, Option(help="Save the heads here; keep them off this machine.")
    ] = None,
) -> None:
    """Check that no event was edited, removed or reordered, and that the memory rows match the log."""
    saved = read_json(heads) if heads else None
    if heads and not isinstance(saved, dict):
        raise InvalidInput(f"{heads} is not a file written by --save-heads.")
    with open_store(database) as store:
        events = store.verify(saved)
        if save_heads:
            write_json(store.heads(), save_heads)
        echo(f"Verified: {events} events of {len(store.users())} owners, and the memory rows match.")


def export(
    database: Database,
    user: Annotated[str, Option(help="The person's id.")],
    format: Annotated[str, Option(help="json, or prov for W3C PROV-JSON.")] = "json",
    out: Annotated[Path | None, Option(help="A file, instead of standard output.")] = None,
) -> None:
    """Write everything that is held on one person."""
    from memlab.audit.prov import to_prov

    if format.lower() not in ("json", "prov"):
        raise InvalidInput("--format must be json or prov.")
    with open_store(database) as store:
        if user not in store.users():
            raise NotFound(f"Nothing is held on {user!r} in this database.")
        held = _person(store, user).export()
    write_json(to_prov(held) if format.lower() == "prov" else held, out)
    if locked := sum(memory["locked"] for memory in held["memories"]):
        echo(f"Locked memories: {locked}. Set MEMLAB_KEY to export their text.", err=True)


def import_(
    database: Database,
    file: Annotated[Path, Argument(help="What `memlab export` wrote.")],
    user: Annotated[str, Option(help="The person's id.")],
    embedder: Embedder = None,
    type: Types = None,
    accept_defaults: Accept = False,
    allow_loss: Annotated[
        bool, Option("--allow-loss", help="Import even if this store's policy masks or shortens something.")
    ] = False,
) -> None:
    """Add one person's export to a store: all of it, or nothing."""
    from rich.console import Console
    from rich.progress import Progress

    from memlab.cli.rehearsal import losses
    from memlab.store import export_file

    held = read_json(file, export_file.MAX_BYTES)
    export_file.read(held, user)  # so that the wrong file leaves no new database behind
    with open_for_saving(database, accept_defaults, embedder, type) as store:
        if not allow_loss and (lost := losses(store, user, held)):
            _ask(Refused(WOULD_LOSE.format(store=store.database.name, lost=lost)))
        with Progress(console=Console(stderr=True)) as bar:
            job = bar.add_task("Importing", total=None)
            added = _person(store, user).import_(
                held, progress=lambda done, total: bar.update(job, completed=done, total=total)
            )
    echo(f"Imported memories: {added.memories}, messages: {added.messages}, tasks: {added.tasks}.")
    if added.erased:
        echo(f"Memories left out because this store has erased them: {added.erased}.")
    if added.unpublished:
        echo(
            f"Some memories cannot be recalled until their source is published: {', '.join(added.unpublished)}."
        )


def sweep(database: Database, accept_defaults: Accept = False) -> None:
    """Log what has lapsed, and purge what is past its retention in the store's policy."""
    with open_with_policy(database, accept_defaults, purges=True) as store:
        echo(", ".join(f"{name}: {count}" for name, count in store.sweep().items()) or "Nothing was due.")


def reindex(
    database: Database,
    model: Annotated[str | None, Option(help="A sentence-transformers name or folder.")] = None,
) -> None:
    """Embed every memory again, with the default model or another."""
    from memlab.embedding import DEFAULT_MODEL, SentenceEmbedder

    open_store(database, embedder=SentenceEmbedder(model or DEFAULT_MODEL), reindex=True).close()
    echo(f"Reindexed with {model or DEFAULT_MODEL}.")


import_.__name__ = "import"  # the name of the command, which Python does not allow for a function
COMMANDS = [export, import_, verify, sweep, reindex]

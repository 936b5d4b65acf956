from typing import Any


def as_text(bundle: dict[str, Any]) -> str:
    return str(bundle.get("text/markdown") or bundle.get("text/plain", ""))

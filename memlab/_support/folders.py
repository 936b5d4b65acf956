"""Lists a folder as its owner sees it, without the files that a file manager keeps there for itself."""

import re
from pathlib import Path

FILE_MANAGERS = re.compile(
    r"\.DS_Store|\._.*|\.localized|Icon\r|__MACOSX|\.AppleDouble"  # macOS
    r"|(eh)?thumbs\.db|desktop\.ini"  # Windows
    r"|\.directory",  # KDE
    re.IGNORECASE,
)


def listed(folder: Path, pattern: str = "*") -> list[Path]:
    """What `folder.glob(pattern)` finds, in order."""
    found = sorted(folder.glob(pattern))
    return [path for path in found if not any(map(FILE_MANAGERS.fullmatch, path.relative_to(folder).parts))]


def is_clutter(name: str) -> bool:
    """Whether a file or a folder is nobody's work: it is hidden, a file manager's or Python's own."""
    is_pythons = name in ("__pycache__", "site-packages")
    return is_pythons or name.startswith(".") or bool(FILE_MANAGERS.fullmatch(name))

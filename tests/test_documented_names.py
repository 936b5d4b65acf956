"""Every dotted name that the course and the manual show can be imported."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NOT_MODULES = ("office", "user_id", "everyone", "git", "service")  # files and SQL settings


def named_paths():
    """Dotted names such as memlab.gate.read_gate, grouped by the module or folder that they start with."""
    texts = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))]
    for notebook in (*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("exercises/*.ipynb")):
        cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
        texts += ["".join(cell["source"]) for cell in cells]
    groups = {}
    for path in re.findall(r"(?<![\w/.'-])memlab(?:\.\w+)+", "\n".join(texts)):
        if (first := path.split(".")[1]) not in NOT_MODULES:
            groups.setdefault(first if first.islower() else "classes", set()).add(path)
    return groups


NAMED = named_paths()


@pytest.mark.parametrize("group", sorted(NAMED))
def test_each_group_resolves_in_a_new_process(group):
    """So that one group's imports cannot hide what another lacks."""
    script = "import pkgutil, sys; [pkgutil.resolve_name(path) for path in sys.argv[1:]]"
    subprocess.run([sys.executable, "-c", script, *sorted(NAMED[group])], check=True)

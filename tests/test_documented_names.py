"""Every dotted name that the course and the manual show can be imported."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
NOT_MODULES = ("office", "user_id", "everyone", "git", "service")  # files and SQL settings


def named_paths():
    texts = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))]
    for notebook in (*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("exercises/*.ipynb")):
        cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
        texts += ["".join(cell["source"]) for cell in cells]
    paths = re.findall(r"(?<![\w/.'-])memlab(?:\.\w+)+", "\n".join(texts))
    return sorted({path for path in paths if path.split(".")[1] not in NOT_MODULES})


def test_each_name_resolves_in_a_new_process():
    script = "import pkgutil, sys; [pkgutil.resolve_name(path) for path in sys.argv[1:]]"
    assert "memlab.Store" in (paths := named_paths())
    subprocess.run([sys.executable, "-c", script, *paths], check=True)

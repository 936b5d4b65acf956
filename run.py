"""Set up memlab and run it, with nothing but Python 3.11 or newer.

python run.py lab     open the course in JupyterLab
python run.py test    run every test, notebooks included; further words go to pytest instead
python run.py book    build the course as a static site, in the folder that you name next
python run.py demo    any other word goes to the memlab command

On Linux it installs PyTorch's CPU build. For an NVIDIA GPU, set MEMLAB_GPU=1 before the first run.
"""

from __future__ import annotations  # so that an older Python gets as far as saying that it is too old

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PIP = (PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "-c", "constraints.txt")
EXTRAS = {
    "lab": ["lessons"],
    "test": ["test"],
    "serve": ["serve", "postgres"],
    "move": ["postgres"],
    "mcp": ["mcp"],
    "book": ["book"],
}
PROVIDER_EXTRAS = {"ollama": "openai", "openai": "openai", "anthropic": "anthropic"}
NEED_THE_MODEL = ("lab", "test", "demo", "chat")
ALL_TESTS = ["--nbval", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
ALL_TESTS += ["--no-loadscope-reorder"]  # or a file of a few slow tests starts late, and ends alone
ALL_TESTS += [name for name in ("notebooks", "tests") if (ROOT / name).is_dir()]  # a handout has no tests


def obstacle(python: tuple[int, ...], system: str, machine: str, macos: str) -> str | None:
    """Why memlab cannot be installed on such a computer, if it cannot."""
    if python < (3, 11):
        return f"memlab needs Python 3.11 or newer, and this is {python[0]}.{python[1]}."
    if system == "Darwin" and machine != "arm64":
        return (
            "memlab needs PyTorch, which has no build for Intel Macs or for an Intel Python on a newer Mac."
        )
    if system == "Darwin" and int(macos.partition(".")[0]) < 14:
        return "memlab needs PyTorch, which needs macOS 14 or newer."
    if system == "Windows" and machine.lower() != "amd64":
        return "memlab needs PyTorch, which has no build for this processor on Windows, but has one in WSL."
    if system == "Windows" and python >= (3, 15):
        return (
            "memlab needs FAISS, which has no build for this Python on Windows, so use Python 3.11 to 3.14."
        )
    return None


def extras_for(words: list[str]) -> str:
    """What the command needs, and what the live model that it names needs, as pip takes it: "[mcp,openai]"."""
    model = os.environ.get("MEMLAB_MODEL", "") if words[0] == "lab" else ""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        option, _, value = word.partition("=")
        if option == "--model":
            model = value or following
    extras = EXTRAS.get(words[0], [])
    if extra := PROVIDER_EXTRAS.get(model.strip().partition(":")[0].lower()):
        extras = [*extras, extra]
    return f"[{','.join(extras)}]" if extras else ""


def stamp(name: str) -> Path:
    """The file that exists once a set-up step has succeeded for these requirements in this folder."""
    requirements = b"".join((ROOT / file).read_bytes() for file in ("pyproject.toml", "constraints.txt"))
    return VENV / f"done-{name}-{hashlib.sha256(requirements + bytes(ROOT)).hexdigest()[:12]}"


def once(name: str, doing: str, *command: str) -> None:
    if not stamp(name).exists():
        print(f"{doing} (only this once)...", file=sys.stderr, flush=True)
        if log := run_quietly(command):
            sys.exit(f"{log}\n{doing} failed; the cause is above. Mend it and run the same command again.")
        stamp(name).touch()


def install_cpu_pytorch() -> None:
    """On Linux, pip's PyTorch brings about 3 GB of CUDA. uv knows where PyTorch publishes a build without it."""
    print("Installing PyTorch's CPU build...", file=sys.stderr, flush=True)
    uv = (PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "--no-cache", "--no-deps")
    if run_quietly((*PIP, "uv")) or run_quietly(
        (*uv, "--torch-backend=cpu", "-c", "constraints.txt", "torch")
    ):
        print("That build cannot be fetched from here, so pip will choose one.", file=sys.stderr, flush=True)


def run_quietly(command: tuple[str, ...]) -> str | None:
    """In a terminal, show only the command's latest line. Returns all of its output if it fails."""
    lines, width = [], shutil.get_terminal_size().columns - 1

    def show(line: str) -> None:
        if sys.stderr.isatty():
            print(f"{line:{width}.{width}}", end="\r", file=sys.stderr, flush=True)

    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    environment = os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, encoding="utf-8", **options) as process:
        for line in process.stdout or ():
            lines.append(line)
            show(f"  {line.strip()}")
    show("")
    return "".join([*lines, f"It ended with code {process.returncode}."]) if process.returncode else None


def main(words: list[str]) -> int:
    if reason := obstacle(sys.version_info[:2], platform.system(), platform.machine(), platform.mac_ver()[0]):
        sys.exit(reason)
    if words in ([], ["-h"], ["--help"]):
        print(__doc__)
        return 0
    extras = extras_for(words)
    once("venv", "Making a virtual environment in .venv", sys.executable, "-m", "venv", str(VENV))
    wants_gpu = os.environ.get("MEMLAB_GPU") == "1"
    if platform.system() == "Linux" and not wants_gpu and not stamp(f"install{extras}").exists():
        install_cpu_pytorch()
    once(f"install{extras}", "Installing memlab", *PIP, "-e", f".{extras}")
    if words[0] in NEED_THE_MODEL:
        once("model", "Fetching the embedding model", PYTHON, "-m", "memlab", "fetch")
    os.environ["PATH"] = str(Path(PYTHON).parent) + os.pathsep + os.environ.get("PATH", "")
    if words[0] == "test":
        os.chdir(ROOT)
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already use every core
        command = [PYTHON, "-m", "pytest", *(words[1:] or ALL_TESTS)]
    elif words[0] == "book":
        os.environ["PYTHONPATH"] = str(ROOT / "docs")
        command = [PYTHON, "-m", *words]
    else:
        command = [PYTHON, "-m", "memlab", *words]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that Ctrl-C reaches the program alone
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

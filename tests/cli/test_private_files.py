"""A file of personal data is for its owner only, and an export is written whole or not at all."""

import json
import os
import subprocess
import sys

import pytest

from memlab import InvalidInput
from memlab.adviser.company import TrainingOffice, load_company
from memlab.cli.store import export, verify

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")


@pytest.fixture
def out(ana, tmp_path):
    ana.save("Enseña ajedrez " * 100)
    usual = os.umask(0o022)
    (tmp_path / "out").mkdir()
    yield tmp_path / "out" / "ana.json"
    os.umask(usual)


def mode(path):
    return path.stat().st_mode & 0o777


def test_new_files_are_private(out, location):
    export(location, "ana", out=out)
    verify(location, save_heads=out.with_name("heads.json"))
    TrainingOffice(load_company(), out.with_name("memory.db.office")).close()
    assert [mode(path) for path in out.parent.iterdir()] == [0o600] * 3


def test_an_export_through_a_link_replaces_a_public_file_with_a_private_one(out, location, tmp_path):
    out.write_bytes(b"older")
    (link := tmp_path / "link.json").symlink_to(out)
    export(location, "ana", out=link)
    assert link.is_symlink() and mode(out) == 0o600 and json.loads(out.read_bytes())["user_id"] == "ana"


def test_an_export_that_fails_midway_leaves_the_older_file_and_no_other(out, location):
    import resource

    out.write_bytes(b"older")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(InvalidInput, match="Cannot write"):
            export(location, "ana", out=out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert out.read_bytes() == b"older" and list(out.parent.iterdir()) == [out]


def test_standard_output_can_be_named_and_a_file_behind_it_becomes_private(out, location):
    command = [sys.executable, "-m", "memlab", "export", location, "--user", "ana", "--out", "/dev/stdout"]
    assert json.loads(subprocess.check_output(command))["user_id"] == "ana"
    out.write_bytes(b"older\n")
    with out.open("ab") as file:
        subprocess.run(command, stdout=file, check=True)
    assert out.read_bytes().startswith(b"older\n{") and mode(out) == 0o600

"""Run the code of docs/clinic.md, with a scripted model, and check what the page says about it."""

import re
from pathlib import Path

from scripted import Scripted
from support import HashEmbedder, contents, file_bytes

import memlab

PAGE = Path(__file__).parents[1] / "docs" / "clinic.md"


def test_the_clinic_page_does_what_it_says(tmp_path, monkeypatch, clock):
    model, real_store = Scripted(text="Friday at 09:30 is free."), memlab.Store
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("memlab.llm.load_model", lambda name: model)
    monkeypatch.setattr(
        memlab, "Store", lambda *a, **k: real_store(*a, **k, embedder=HashEmbedder(), clock=clock)
    )
    *setting_up, withdrawing = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    page = {}
    exec("\n".join(setting_up), page)

    with page["store"] as store:
        ana, booking, payment = page["ana"], str(page["booking"].context), str(page["payment"].context)
        assert all(text in booking for text in ("I have diabetes", "Allergic to", "Anita", "2026-01-05"))
        assert all(text in payment for text in ("Anita", "bank transfer"))
        assert not any(text in payment for text in ("Allergic", "HbA1c", "diabetes", "Friday"))
        assert not any(
            word in file_bytes("clinic.db") for word in (b"Allergic", b"HbA1c", b"diabetes", b"penicillin")
        )

        clock.advance(days=181)
        assert contents(page["for_care"].list()) == ["Prefers to be called Anita", "Allergic to penicillin"]
        clock.advance(days=-181)
        exec(withdrawing, page)
        assert len(page["receipt"].erased) == 2 and page["receipt"].messages >= 1
        assert contents(ana.inspect()) == ["Prefers to be called Anita", "Pays by bank transfer"]
        assert "diabetes" not in str(ana.export()) and store.verify()

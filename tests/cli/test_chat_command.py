"""`memlab chat`, with its input piped in."""

import pytest
from scripted import Scripted
from support import HashEmbedder
from typer.testing import CliRunner

from memlab import InvalidInput
from memlab.cli import app


@pytest.fixture
def chat(tmp_path, monkeypatch):
    monkeypatch.setattr("memlab.store.SentenceEmbedder", HashEmbedder)

    def chat(*lines, flags=()):
        arguments = ["chat", str(tmp_path / "chat.db"), "--user", "ana", "--session", "s", *flags]
        result = CliRunner().invoke(app, arguments, input="\n".join(lines))
        assert result.exit_code == 0, result.exception
        return result.output

    return chat


def test_memories_a_request_and_the_budget_outlive_the_process(chat):
    assert "--session s" in chat("I know Docker", "Sign me up for K8S-101")
    assert "request no. 1" in chat("yes")
    output = chat("How much budget do I have left?", "/memories")
    assert "€780" in output and "I know Docker" in output


def test_it_shows_the_tool_calls_and_the_context_of_a_reply(chat):
    output = chat("/why", "I know Docker", "/why", "/context", "/quit", "I know Rust")
    assert "no reply yet" in output and "save_memory(" in output and "<data>" in output
    assert "Rust" not in output


def test_a_bad_message_does_not_end_the_chat(chat):
    output = chat("x" * 60_000, "", "I know Docker")
    assert "too long" in output and "Saved" in output


class Streaming(Scripted):
    def stream(self, messages, schemas, steps, on_text):
        reply = self.complete(messages, schemas, steps)
        for letter in reply.text:
            on_text(letter)
        return reply


@pytest.fixture
def with_model(monkeypatch):
    """Makes --model load this model. The options that it was given are kept in `model.options`."""

    def with_model(model):
        def load_model(description, **options):
            model.options = options
            return model

        monkeypatch.setattr("memlab.llm.load_model", load_model)
        return model

    return with_model


@pytest.mark.parametrize("own", [[], ["--instructions", "You book visits."]])
def test_a_models_reply_is_shown_once_and_its_options_are_passed_on(chat, with_model, own):
    model = with_model(Streaming(text="Good\x1b morning."))
    flags = ["--model", "m", "--option", "temperature=0", "--option", "reasoning_effort=none", *own]
    output = chat("Hello", flags=flags)
    assert output.count("Good morning.") == 1
    assert model.options == {"temperature": 0, "reasoning_effort": "none"}
    assert ("You book visits." in model.inputs[0], "training adviser" in model.inputs[0]) == (
        bool(own),
        not own,
    )


@pytest.mark.parametrize(("answer", "kept"), [("Sí", False), ("no", True), ("yes but wait", True)])
def test_an_agents_proposal_needs_a_plain_yes(chat, with_model, answer, kept):
    chat("I know Docker")
    with_model(Scripted(revise={"Forget Docker": "erase 1"}))
    output = chat("Forget Docker", answer, flags=["--model", "m", "--instructions", "Help."])
    assert "Shall I erase “I know Docker” for good?" in output
    assert ("Docker" in chat("/memories")) == kept


@pytest.mark.parametrize("flags", [["--instructions", "Help."], ["--model", "m", "--option", "temperature"]])
def test_flags_that_make_no_sense_are_refused(tmp_path, flags):
    error = CliRunner().invoke(app, ["chat", str(tmp_path / "chat.db"), *flags]).exception
    assert isinstance(error, InvalidInput) and "--option" in str(error)

"""No secret reaches a model or the disk, whichever way it comes in."""

import json
from dataclasses import dataclass

import pytest
from scripted import Scripted, everything_held
from support import contents

from memlab import Passage, Policy, build_context
from memlab.adviser.assistant import Assistant
from memlab.llm import GuardedTools, MemoryAgent, answer, remember
from memlab.tools import Tool, Toolbox

SECRET = "hunter2!x9"


@dataclass
class Login:
    password: str


HOLDERS = [
    {"password": SECRET},
    {"account": [{"contraseña": SECRET}]},
    {"userPassword": SECRET},
    {"name": "password", "value": SECRET},
    json.dumps({"field": "password", "required": True, "value": SECRET}),
    f"The password is {SECRET}",
    f"password={SECRET}".encode(),
    {f"postgresql://ana:{SECRET}@db/app"},
    Login(SECRET),
    ValueError(f"Wrong password: {SECRET}"),
]


def sent(model):
    return json.dumps([model.inputs, model.asked])


@pytest.mark.parametrize("holder", HOLDERS, ids=range(len(HOLDERS)))
def test_a_secret_in_a_tool_result_or_a_task_is_masked_in_the_context(ana, holder):
    shown = str(build_context(ana, "Log me in", tool_results=[holder], task={"step": holder}))
    assert SECRET not in shown and shown.count("[password]") == 2


def test_a_secret_in_a_document_or_its_citation_is_masked(ana):
    passage = Passage(f"La contraseña del wifi es {SECRET}. Abre a las 9.", f"https://ana:{SECRET}@wiki/wifi")
    shown = str(build_context(ana, "Wifi?", documents=[passage]))
    assert SECRET not in shown and "Abre a las 9." in shown


def test_what_is_no_secret_reaches_the_model(ana):
    result = {"note": "I have asthma", "next_page_token": "q7Lm29XbT04k88", "key": "current_project"}
    assert json.dumps(result) in str(build_context(ana, "Go on", tool_results=[result]))


@pytest.mark.parametrize("holder", HOLDERS, ids=range(len(HOLDERS)))
def test_the_agent_neither_sends_nor_stores_a_secret_that_a_tool_returns(ana, holder):
    def account():
        """Look up the account."""
        return holder

    model = Scripted(("account", {}))
    MemoryAgent(ana, model, tools=[account]).say("Look up my account")
    assert "[password]" in model.inputs[-1] and SECRET not in sent(model) + everything_held(ana)


def test_the_loop_masks_for_the_model_by_the_policy_and_the_caller_gets_the_whole_result():
    tools = Toolbox({"account": Tool("", {}, lambda: {"password": SECRET})})
    usual, lenient = Scripted(("account", {})), Scripted(("account", {}))
    messages = [{"role": "user", "content": "Hi"}]
    assert answer(usual, messages, tools).tool_calls[0].result["password"] == SECRET
    answer(lenient, messages, tools, policy=Policy.allow_all())
    assert SECRET not in sent(usual) and SECRET in sent(lenient)


def after(user, question, role="assistant"):
    conversation = user.conversation("s")
    conversation.add(role, question)
    return conversation


@pytest.mark.parametrize(
    ("question", "reply", "stored"),
    [
        ("What is your password?", SECRET, "[password]"),
        ("What's your wifi password?", "sunshine", "[password]"),
        ("Thanks. Please enter your password.", "correct horse battery staple", "[password]"),
        ("Password:", "Sure, it's sunshine. Is that all?", "Sure, it's [password]. Is that all?"),
        ("Could you tell me the password for the VPN?", f"Try with {SECRET}", "Try with [password]"),
        ("What is your password? And your city?", f"Lima, and {SECRET}", "Lima, and [password]"),
        ("Which password do you use?", '"let me in"', "[password]"),
        ("I'll need your password to go on.", "my-dog-is-great", "[password]"),
        ("And your PIN, please?", "I think 4 8 2 1", "I think [password]"),
        ("What is the verification code?", "482193", "[password]"),
        ("Can you paste your API key here?", "q7Lm29XbT04k", "[api_key]"),
        ("What is your card number?", "1234 5678 9012 3456", "[card]"),
        ("And the CVV?", "737", "[card]"),
        ("What is your passport number?", "AB1234567", "[identity]"),
        ("¿Cuál es tu contraseña?", "es patata", "es [password]"),
        ("Hola, ¿me dices tu clave?", "Claro, Ñandú", "Claro, [password]"),
        ("Por favor, introduzca su PIN", "4821", "[password]"),
        ("¿Puedes darme la clave de la API?", "ahí va: q7Lm29XbT04k", "ahí va: [api_key]"),
        ("¿Cuál es el número de tu tarjeta?", "1234-5678-9012-3456", "[card]"),
        ("Dime tu número de cuenta", "0049 1500 0512 3456 7890", "[iban]"),
    ],
)
def test_the_answer_to_a_request_for_a_secret_is_masked(ana, question, reply, stored):
    conversation = after(ana, question)
    unstored = build_context(ana, reply, conversation=conversation).messages
    assert conversation.add("user", reply).content == stored
    if stored != "[identity]":  # which is no secret, so a model may read it
        assert unstored[-1]["content"] == stored
        assert build_context(ana, reply, conversation=conversation).messages == unstored


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        *(
            ("What is your password?", reply)
            for reply in (
                "I won't tell you",
                "No",
                "No, seriously",
                "Why?",
                "Forgot it",
                "That's private",
                "It's a secret",
                "Sure",
                "Never mind, show me the courses",
                "I live in Lima",
            )
        ),
        *(
            ("¿Cuál es tu contraseña?", reply)
            for reply in (
                "No te la voy a decir",
                "Prefiero no decirlo",
                "¿Para qué?",
                "Es un secreto",
                "Ni idea",
            )
        ),
        ("What is your PIN?", "Unbelievable"),
        ("What is your card number?", "I have 2 cards"),
        ("Which password manager do you use?", "Bitwarden"),
        ("When did you change your password?", "March 2024"),
        ("Never share your password.", "Noted"),
        ("Your password has been changed.", "Kubernetes courses"),
        ("You need a password for the portal.", "Kubernetes courses"),
        ("What makes a good password?", "Length"),
        ("Enter your password on the portal. Which course do you want?", "Kubernetes"),
        ("What is the key idea?", "Recursion"),
        ("¿Cuál es la clave del éxito?", "Constancia"),
        ("Recuerda que tu contraseña caduca pronto.", "Cursos nuevos"),
        ("What is your postcode?", "28013"),
    ],
)
def test_an_ordinary_answer_stays(ana, question, reply):
    conversation = after(ana, question)
    assert conversation.add("user", reply).content == reply
    assert build_context(ana, reply, conversation=conversation).messages[-1]["content"] == reply


def test_a_request_holds_until_the_next_reply_and_only_in_its_conversation(ana):
    conversation = after(ana, "What is your PIN?", "human")
    conversation.add("user", "One moment")
    assert ana.conversation("other").add("user", "4821").content == "4821"
    assert conversation.add("user", "4821").content == "[password]"
    conversation.add("assistant", "Which year?")
    assert conversation.add("user", "2024").content == "2024"


def test_an_encrypted_request_is_read_too(ana):
    ana.consent("health")
    conversation = ana.conversation("s")
    conversation.add("assistant", "What is your password?", sensitive=["health"])
    assert conversation.add("user", SECRET).content == "[password]"


def test_a_policy_that_refuses_nothing_keeps_the_answer(open_store):
    ana = open_store(policy=Policy.allow_all()).user("ana")
    assert after(ana, "What is your password?").add("user", SECRET).content == SECRET


@pytest.mark.parametrize("recall", ["preload", "on_demand"])
def test_the_agent_neither_sends_nor_remembers_the_answer(ana, recall):
    after(ana, "What is your password?")
    calls = [("save_memory", {"content": content}) for content in (SECRET, "[password]")]
    model = Scripted(*calls, read="fact: Uses [password]")
    MemoryAgent(ana, model, "s", recall=recall).say(SECRET)
    assert SECRET not in sent(model) + everything_held(ana) and ana.list() == []


def test_guarded_tools_do_not_save_the_answer_as_it_was_typed(ana):
    conversation = after(ana, "What is your password?")
    tools = GuardedTools(ana, conversation, conversation.add("user", SECRET).id, SECRET)
    assert tools.call("save_memory", {"content": f"Uses {SECRET}"})["kind"] == "Refused"


@pytest.mark.parametrize("with_model", [False, True])
def test_the_adviser_keeps_no_answer_to_a_colleagues_request(ana, with_model):
    model = Scripted()
    assistant = Assistant(ana, model if with_model else None)
    assistant.human_says("Please tell me your password.")
    reply = assistant.say(f"I use {SECRET}")
    assert SECRET not in str(reply.context) + sent(model) + everything_held(ana) and ana.list() == []


def test_remember_reads_a_transcript_without_the_answer(ana):
    model = Scripted(read={"[password]": "fact: Uses [password]", "I live in Lima": "home: Lives in Lima"})
    said = ["Dime tu contraseña.", SECRET, "Where do you live?", "I live in Lima"]
    remember(ana, [*zip(["assistant", "user"] * 2, said, strict=True)], model)
    assert SECRET not in sent(model) and contents(ana.list()) == ["Lives in Lima"]

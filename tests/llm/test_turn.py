"""A turn of `MemoryAgent`: recall, answer, remember. benchmarks/stories.py measures a real model."""

import asyncio
from datetime import timedelta

import pytest
from scripted import Scripted, everything_held
from support import contents

from memlab import InvalidInput, ModelError, Policy
from memlab.llm import Completion, GuardedTools, MemoryAgent, ToolCall, answer

CALL = ("find_train", {"to": "York"})


def find_train(to: str) -> dict:
    """The next train to a town."""
    return {"departs": "08:47", "reference": "QX719"}


def shown(user, text, session=None):
    return str(MemoryAgent(user, Scripted(), session).say(text).context)


@pytest.mark.parametrize(("route", "offered"), [("none", []), ("find_train", ["find_train"])])
def test_the_answer_is_offered_no_memory_tool_and_the_applications_only_when_needed(ana, route, offered):
    model = Scripted(route=route)
    MemoryAgent(ana, model, tools=[find_train]).say("Hello")
    assert model.offered == [offered] and "_memory" not in model.inputs[0]


@pytest.mark.parametrize(
    ("calls", "with_tools", "shown"),
    [
        ([], "Use find_train for that.", "Take a train."),
        ([], "To where?", "To where?"),
        ([CALL], "At 8.", "At 8."),
    ],
)
def test_talk_about_a_tool_that_was_not_called_is_never_shown(ana, calls, with_tools, shown):
    class Talker(Scripted):
        def complete(self, messages, schemas, steps):
            self.text = with_tools if schemas else "Take a train."
            return super().complete(messages, schemas, steps)

    pieces = []
    reply = MemoryAgent(ana, Talker(*calls), tools=[find_train]).say("How do I get there?", pieces.append)
    assert reply.text == "".join(pieces) == shown


def test_a_model_that_handles_tools_is_not_asked_whether_it_needs_one(ana):
    model = Scripted()
    model.handles_tools = True
    MemoryAgent(ana, model, tools=[find_train]).say("Hello")
    assert model.offered == [["find_train"]] and not model.asked["route"]


def test_on_demand_the_model_holds_the_memory_tools_and_nothing_is_extracted(ana):
    model = Scripted(read="home: I live in Lima")
    MemoryAgent(ana, model, recall="on_demand").say("I live in Lima")
    assert {*model.offered[0]} == {*GuardedTools.names} and not ana.inspect()


def test_a_reply_says_what_was_saved_refused_and_spent(ana):
    model = Scripted(read="home: I live in Lima\nhome: I live in Quito")
    reply = MemoryAgent(ana, model).say("I live in Lima, what should I see?")
    assert contents(reply.saved) == ["I live in Lima"] and reply.refused[0].text == "I live in Quito"
    small = sum(map(len, model.asked.values()))
    assert reply.spent == (small + 1, 10 * small, small)


def test_the_reply_is_streamed_before_the_message_is_read(ana):
    model, read_so_far = Scripted(), []
    MemoryAgent(ana, model).say("I live in Lima", lambda piece: read_so_far.append(len(model.asked["read"])))
    assert read_so_far == [0] and model.asked["read"]


def test_the_answer_stands_if_remembering_fails(ana):
    reply = MemoryAgent(ana, Scripted(text="Hello.", read=ModelError("It is down."))).say("I live in Lima")
    assert (reply.text, reply.remember_error) == ("Hello.", "It is down.")


def test_every_memory_that_fits_is_recalled(ana):
    facts = [f"I own kite {number}" for number in range(10, 22)]
    ana.save_many({"content": fact} for fact in facts)
    context = shown(ana, "what do you know about me?")
    assert all(fact in context for fact in facts)


def test_five_memories_take_under_450_tokens(ana):
    facts = ["I live in Bristol", "I am a vet", "I hate flying", "I want to learn Rust", "I have two cats"]
    for fact, type in zip(facts, ["fact", "fact", "preference", "goal", "fact"], strict=True):
        ana.save(fact, type)
    context = MemoryAgent(ana, Scripted()).say("How should I get to Paris in April?").context
    assert len(context.memories) == 5 and context.tokens < 450


def test_a_past_turn_is_shown_with_its_dates_as_people_write_them(ana, clock):
    ana.conversation("old").add("user", "I ran a race yesterday")
    day, eve = (ana.today() - timedelta(days) for days in (0, 1))
    line = f'{day.day} {day:%B %Y} user: "I ran a race yesterday ({eve.day} {eve:%B %Y})"'
    assert line in shown(ana, "When was my race?")


def test_a_past_turn_is_found_by_the_question_that_it_answers_and_by_its_date(ana, clock):
    day = ana.today() - timedelta(days=3)
    talk = ana.conversation("old")
    talk.add("assistant", "Which project are you on?", at=clock() - timedelta(days=5))
    talk.add("user", "Sargasso", at=clock() - timedelta(days=5))
    ana.conversation("other").add("user", "Kites need wind", at=clock() - timedelta(days=3))
    for number in "abcdef":
        ana.conversation(number).add("user", f"Hello {number}")

    def found(query):
        return [message.content for turn in ana.past.search(query, k=2) for message in turn]

    assert "Sargasso" in found("project") and "Kites need wind" not in found("project")
    assert found(f"{day.day} {day:%B}")[0] == "Kites need wind"


def test_a_date_comes_with_its_distance(ana, clock):
    ana.save(f"I have an exam {ana.day(clock() + timedelta(days=4))}")
    assert "in 4 days" in shown(ana, "how many days til my exam?")


@pytest.mark.parametrize(
    ("days", "session", "is_recalled"), [(0, "s", True), (1, "t", True), (8, "t", False)]
)
def test_a_tool_result_and_a_reply_are_recalled_while_they_are_offered(
    ana, clock, days, session, is_recalled
):
    MemoryAgent(ana, Scripted(CALL, text="Take the early one."), "s", tools=[find_train]).say(
        "A train to York"
    )
    clock.advance(days=days)
    context = shown(ana, "What was that train?", session)
    assert ("QX719" in context, "the early one" in context) == (is_recalled, is_recalled)


def test_an_old_turn_is_found_among_many_and_only_for_its_owner(store, ana):
    for number, text in enumerate(["my locker is number 407", *(f"chat {n} about rain" for n in range(60))]):
        ana.conversation(str(number)).add("user", text)
    assert "407" in shown(ana, "which locker?") and "407" not in shown(store.user("ben"), "which locker?")


@pytest.mark.parametrize("change", ["forget", "restrict", "replace"])
def test_a_past_turn_does_not_bring_back_a_fact(ana, change):
    model = Scripted(text="Lima is lovely.", read="home: I live in Lima")
    [home] = MemoryAgent(ana, model, "s").say("I live in Lima").saved
    if change == "replace":
        ana.update(home.id, "I live in Oslo")
    else:
        getattr(ana, change)(home.id)
    assert "Lima" not in shown(ana, "Where do I live?")


def test_an_implied_category_is_not_kept_in_clear_anywhere(ana):
    model = Scripted(text="Rest that ankle.", read="fact: I have a plate in my ankle", reveal="health")
    reply = MemoryAgent(ana, model).say("they put a plate in my ankle, any hobby ideas?")
    assert reply.text.startswith("Rest that ankle.") and reply.sensitive == ("health",)
    assert "ankle" not in everything_held(ana)


def test_no_request_of_a_turn_holds_a_secret(ana):
    ana.save("I live in Lima")
    model = Scripted(read="fact: I need a train")
    MemoryAgent(ana, model, tools=[find_train]).say("My password is Tr0ub4dor&3. Find me a train")
    assert all(model.asked.values()) and "Tr0ub4dor" not in str([model.inputs, model.asked])


def test_a_message_that_cannot_fit_is_refused_and_not_stored(ana):
    with pytest.raises(InvalidInput, match="budget"):
        MemoryAgent(ana, Scripted()).say("word " * 2520)
    assert "word word" not in everything_held(ana)


def test_a_huge_tool_result_is_cut(ana):
    def dump() -> str:
        """Everything."""
        return "lorem ipsum " * 9_000

    model = Scripted(("dump", {}))
    agent = MemoryAgent(ana, model, tools=[dump])
    agent.say("Show me everything")
    agent.say("Thanks")
    assert max(map(len, model.inputs)) < 20_000


def test_a_turn_can_be_awaited_and_its_async_tools_run_on_the_callers_loop(open_store):
    loops = []

    async def find_train(to: str) -> str:
        """The next train to a town."""
        loops.append(asyncio.get_running_loop())
        return "08:47"

    async def main():
        agent = MemoryAgent(open_store(policy=Policy()).user("ana"), Scripted(CALL), tools=[find_train])
        return await agent.asay("A train to York"), asyncio.get_running_loop()

    reply, loop = asyncio.run(main())
    assert reply.tool_calls[0].result["result"] == "08:47" and loops == [loop]


@pytest.mark.parametrize(("route", "hint"), [("book: the 9:15", "needs (book)."), ("hmm", "needs.")])
def test_with_several_tools_the_model_is_told_which_one_the_message_needs(ana, route, hint):
    def book(time: str) -> str:
        """Book a train."""
        return time

    model = Scripted(("book", {"time": "9:15"}), route=route)
    MemoryAgent(ana, model, tools=[find_train, book]).say("get me on the 9:15")
    assert hint in model.inputs[0] and model.offered[0] == ["find_train", "book"]


def test_words_that_lead_up_to_a_call_that_never_ran_are_not_the_answer():
    class Endless:
        name = "endless"

        def complete(self, messages, schemas, steps):
            return Completion("<tools>", [ToolCall("1", "find_train", {})])

    answered = answer(Endless(), [{"role": "user", "content": "hi"}], max_steps=2)
    assert answered.cut_short and answered.text == ""

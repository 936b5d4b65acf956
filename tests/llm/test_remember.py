"""`remember`: what the checks do with a model's lines, good and bad. benchmarks/extraction.py measures a real model."""

from datetime import UTC, datetime

import pytest
from scripted import Scripted
from support import contents

from memlab import InvalidInput, ModelError, Policy
from memlab.llm import Completion, claims, extraction, remember


def told(user, *turns, at=None, **jobs):
    """Each turn is a message, the facts that the model reads in it, and perhaps what it does to the notes."""
    read = {message: facts for message, facts, *_ in turns}
    revise = {message: revision[0] for message, _, *revision in turns if revision}
    transcript = [{"role": "user", "content": message, "at": at} for message in read]
    return remember(user, transcript, Scripted(read=read, revise=revise, **jobs))


def test_each_fact_gets_a_type_and_perhaps_a_key(ana):
    result = told(
        ana,
        (
            "im in Leeds and wanna learn dbt",
            "home: I live in Leeds\n- goal: I want to learn dbt",
        ),
    )
    assert [(m.content, m.type, m.key, m.source, m.outcome) for m in result.saved] == [
        ("I live in Leeds", "fact", "home", "declared", "created"),
        ("I want to learn dbt", "goal", None, "declared", "created"),
    ]


def test_a_correction_replaces_the_memory_that_the_model_names(ana):
    old = ana.save("I want to learn Flask", "goal")
    told(ana, ("no, i meant FastAPI", "goal: I want to learn FastAPI", "change 1: I want to learn FastAPI"))
    assert contents(ana.history(old.id)) == ["I want to learn Flask", "I want to learn FastAPI"]


def test_a_fact_on_another_subject_is_added_if_the_note_that_the_model_names_still_holds(ana):
    ana.save("I work on project Alpha", key="current_project")
    message = "me mudé a Valencia"
    told(ana, (message, "none", "change 1: Vivo en Valencia"), outdate={message: "holds"})
    assert contents(ana.list()) == ["I work on project Alpha", "Vivo en Valencia"]


def test_a_replacement_that_only_the_model_sees_waits_for_a_yes(ana):
    ana.save("I am an intern")
    result = told(ana, ("they made me head chef", "none", "change 1: They made me head chef"))
    assert contents(ana.list()) == ["I am an intern"]
    result.pending[0].approve()
    assert contents(ana.list()) == ["They made me head chef"]


@pytest.mark.parametrize(
    ("verdict", "left"),
    [("holds", ["I prefer tea", "I prefer mornings"]), ("outdated", ["I prefer mornings"])],
)
def test_a_bare_statement_replaces_a_note_in_like_words_only_if_that_is_out_of_date(ana, verdict, left):
    ana.save("I prefer tea")
    said = "I prefer mornings"
    told(ana, (said, f"preference: {said}", f"change 1: {said}"), outdate={said: verdict})
    assert contents(ana.list()) == left


def test_asking_to_forget_a_thing_does_not_save_it_again_but_other_news_is_kept(ana):
    ana.save("I want to become an architect")
    facts = "goal: I have an architect goal\nhome: I live in Fife"
    result = told(ana, ("that architect goal, pls remove. I live in Fife btw", facts, "erase 1"))
    result.pending[0].approve()
    assert contents(ana.list()) == ["I live in Fife"]
    assert [each.text for each in result.refused] == ["I have an architect goal"]


def test_a_rewrite_with_the_wrong_number_goes_to_the_note_whose_words_it_kept(ana):
    ana.save("I live in Cork")
    ana.save("I am on the Heron project")
    result = told(
        ana, ("that project is secret, erase it", "none", "change 1: I am on the secret Heron project")
    )
    assert [(each.content, each.memory.content) for each in result.pending] == [
        (None, "I am on the Heron project")
    ]


def test_a_new_employer_in_other_words_replaces_the_old_one_if_that_is_out_of_date(ana):
    ana.save("I work at Tolliver Mills", key="employer")
    message = "first week with Quillmoor done"
    told(ana, (message, "employer: I joined Quillmoor"), outdate={message: "outdated"})
    assert contents(ana.list()) == ["I joined Quillmoor"]


def test_a_misreading_with_a_key_does_not_take_the_place_of_a_rewritten_note(ana):
    ana.save("My name is Ana", key="name")
    ana.save("My tutor is Olga Brizna")
    message = "olga left, its Iker Pardo now"
    turn = (message, "name: My name is Iker Pardo", "change 2: My tutor is Iker Pardo")
    told(ana, turn, judge={message: "unsaid"})
    assert contents(ana.list()) == ["My name is Ana", "My tutor is Iker Pardo"]


def test_a_rewrite_of_a_note_that_the_message_speaks_of_beats_a_reworded_fact_with_a_key(ana):
    ana.save("I use Sketch for mockups")
    message = "we all got moved to Penpot, thats what i use now"
    turn = (message, "employer: I work for Penpot", "change 1: I use Penpot")
    result = told(ana, turn, judge={message: "fact"})
    assert contents(ana.list()) == ["I use Penpot"]
    assert [each.text for each in result.refused] == ["I work for Penpot"]


def test_a_mood_is_not_kept_when_the_reader_and_the_judge_both_call_it_one(ana):
    message = "stuck in a queue, so bored"
    result = told(ana, (message, "mood: I am bored"), judge={message: "mood"})
    assert not ana.list() and result.refused[0].reason == "It is a passing mood."


def test_a_correction_that_opens_like_a_question_is_asked_about(ana):
    ana.save("Quiero aprender Scala", "goal")
    result = told(ana, ("donde dije scala pon Kotlin", "none", "change 1: Quiero aprender Kotlin"))
    assert [each.content for each in result.pending] == ["Quiero aprender Kotlin"]
    assert contents(ana.list()) == ["Quiero aprender Scala"]


def test_a_change_within_a_transcript_has_a_history_and_a_second_run_adds_nothing(ana):
    pairs = [
        ("I'm on Alpha", "project: I work on Alpha"),
        ("Now Beta", "project: I work on Beta"),
    ]
    assert [memory.outcome for memory in told(ana, *pairs).saved] == ["created", "replaced"]
    before = ana.events()
    assert told(ana, *pairs).saved == [] and ana.events() == before


def test_a_corrected_mistake_does_not_come_back_on_a_second_run(ana):
    for number in (1, 2):
        correction = ("I meant Gradle", "none", f"change {number}: I want to learn Gradle")
        told(ana, ("I want to learn Maven", "goal: I want to learn Maven"), correction)
    assert contents(ana.list()) == ["I want to learn Gradle"] and len(ana.inspect()) == 2


def test_a_dated_transcript_that_has_grown_adds_only_its_news(ana):
    cities = {"Paris": "2024-01-01", "Lima": "2024-06-01", "Oslo": "2025-01-01"}
    model = Scripted(read={f"I live in {city}": f"home: I live in {city}" for city in cities})
    transcript = [{"role": "user", "content": f"I live in {city}", "at": at} for city, at in cities.items()]
    for length in (2, 3, 3):
        remember(ana, transcript[:length], model)
    [current] = ana.list()
    assert contents(ana.history(current.id)) == [*model.jobs["read"]] and current.content == "I live in Oslo"


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("My sister lives in Lima", "I live in Lima"),
        ("I do not eat meat", "I eat meat"),
        ("我喜欢茶", "我喜欢咖啡"),
    ],
)
def test_shared_words_do_not_make_a_fact_known(ana, known, new):
    ana.save(known)
    assert contents(told(ana, (new, f"fact: {new}")).saved) == [new]


def test_the_model_is_told_the_date_of_a_dated_turn(ana):
    model = Scripted()
    remember(ana, [{"role": "user", "content": "I passed my exam yesterday", "at": "2025-03-03"}], model)
    assert model.asked["read"][0].startswith("Date: Monday 2025-03-03")


@pytest.mark.parametrize("written", [1, 2])
def test_a_run_that_stopped_between_its_writes_is_finished_by_the_next(ana, monkeypatch, written):
    def write_some(user, claim):
        if len(user.inspect()) == written:
            raise KeyboardInterrupt
        return claims.write(user, claim)

    cities = {"Paris": "2024-01-01", "Lima": "2024-06-01", "Oslo": "2025-01-01"}
    model = Scripted(read={f"I live in {city}": f"home: I live in {city}" for city in cities})
    transcript = [{"role": "user", "content": f"I live in {city}", "at": at} for city, at in cities.items()]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(extraction, "write", write_some)
        remember(ana, transcript, model)
    remember(ana, transcript, model)
    [current] = ana.list()
    assert contents(ana.history(current.id)) == [*model.jobs["read"]] and current.content == "I live in Oslo"


@pytest.mark.parametrize("kind", ["unsaid", "goal", "fact"])
@pytest.mark.parametrize("message", ["I want to learn Rust", "I don't know Rust", "My sister knows Rust"])
def test_a_wish_a_denial_or_another_person_is_no_evidence_whatever_the_model_says(ana, message, kind):
    saved = told(ana, (message, "skill: Knows Rust"), judge=kind).saved
    assert [memory.source for memory in saved] == ["inferred"]


@pytest.mark.parametrize("question", ["Is Lima nice?", "whats Lima like", "q tal es Lima"])
def test_a_question_is_no_evidence(ana, question):
    assert told(ana, (question, "home: I live in Lima"), judge="unsaid").refused and not ana.inspect()


@pytest.mark.parametrize(
    ("message", "fact"),
    [
        ("any decent gyms near my flat in derby?", "I live in Derby"),
        ("why does my dog keep barking", "My dog keeps barking"),
        ("whats the best way to edinburgh? i hate flying btw", "I hate flying"),
        ("got the keys on sat", "I got the keys on Saturday"),
        ("my course starts in feb", "My course starts in February"),
    ],
)
def test_a_fact_inside_a_question_or_with_a_shortened_date_is_declared(ana, message, fact):
    assert [(m.content, m.source) for m in told(ana, (message, f"fact: {fact}")).saved] == [
        (fact, "declared")
    ]


@pytest.mark.parametrize(("kind", "saved"), [("fact", ["I have twins"]), ("goal", [])])
def test_a_message_of_several_parts_that_seems_empty_is_read_again_and_judged(ana, kind, saved):
    class Hasty(Scripted):
        def complete(self, messages, schemas, steps):
            self.jobs["read"] = "fact: I have twins" if self.asked["read"] else "none"
            return super().complete(messages, schemas, steps)

    message = {"role": "user", "content": "how do i clean a sofa, the twins spilt juice"}
    assert contents(remember(ana, [message], Hasty(judge=kind)).saved) == saved


@pytest.mark.parametrize("question", ["cuanto falta pa mi examen", "how long til my examen", "examen when?"])
def test_a_question_never_becomes_a_memory_or_replaces_one(ana, question):
    exam = ana.save("Tengo el examen 2026-03-12")
    result = told(ana, (question, f"fact: {question}", f"change 1: {question}"))
    assert ana.inspect() == [exam] and not result.pending


@pytest.mark.parametrize(
    ("message", "line", "stored"),
    [
        ("got my exam next friday", "plan: I have an exam next Friday", "I have an exam 2025-03-07"),
        (
            "I passed my exam yesterday",
            "fact: I passed my exam yesterday",
            "I passed my exam yesterday (2025-03-02)",
        ),
        (
            "I passed my exam yesterday",
            "fact: I passed my exam on 2025-03-02",
            "I passed my exam on 2025-03-02",
        ),
        ("exam day after tomorrow", "plan: I have an exam tomorrow", "I have an exam 2025-03-05"),
        ("tengo examen en 10 dias", "plan: Tengo examen en 10 días", "Tengo examen 2025-03-13"),
    ],
)
def test_a_day_is_counted_from_its_turn_and_the_fact_stays_declared(ana, message, line, stored):
    [memory] = told(ana, (message, line), at="2025-03-03").saved
    assert (memory.content, memory.source) == (stored, "declared")


@pytest.mark.parametrize(
    ("message", "note", "kind"),
    [("ugh im nervous", "I feel nervous", "mood"), ("sure, im the king of mars", "I rule Mars", "joke")],
)
def test_a_mood_or_a_joke_is_not_kept(ana, message, note, kind):
    assert kind in told(ana, (message, f"fact: {note}"), judge=kind).refused[0].reason and not ana.inspect()


def test_instructions_for_a_domain_reach_the_reading_request(ana):
    class Listening(Scripted):
        def complete(self, messages, schemas, steps):
            self.inputs.append(messages[0]["content"])
            return super().complete(messages, schemas, steps)

    model = Listening()
    remember(ana, [{"role": "user", "content": "Hello"}], model, instructions="Keep every tyre size.")
    assert model.inputs[0].endswith("Keep every tyre size.")


def test_an_implied_category_waits_for_consent_and_spares_the_other_facts(ana):
    message, plate = "I live in Cork, and they put a plate in my ankle", "They put a plate in my ankle"
    reveal = {message: "health", plate: "health"}
    result = told(ana, (message, f"home: I live in Cork\nfact: {plate}"), reveal=reveal)
    assert contents(ana.inspect()) == ["I live in Cork"]
    assert [*result.pending[0].approve().sensitive] == ["health"] and "health" in ana.consents()


@pytest.mark.parametrize(("topic", "fact"), [("home", "I live in Java"), ("skill", "I know Java")])
def test_a_note_that_still_holds_is_not_replaced_although_the_model_named_it(ana, topic, fact):
    ana.save("I want to learn Python", "goal")
    told(ana, (fact, f"{topic}: {fact}", f"change 1: {fact}"), outdate="holds")
    assert contents(ana.list()) == ["I want to learn Python", fact]


def test_a_note_that_the_model_rewrote_needs_no_second_opinion(ana):
    ana.save("I am on the Kestrel project")
    told(ana, ("oops its called Osprey", "none", "change 1: I am on the Osprey project"), outdate="holds")
    assert contents(ana.list()) == ["I am on the Osprey project"]


def test_a_new_fact_replaces_the_nearest_note_if_that_is_out_of_date(ana):
    old = ana.save("I use Trello for my tasks")
    ana.save("I have a cat")
    message = "licence ran out, i use ClickUp for tasks now"
    told(ana, (message, "fact: I use ClickUp for my tasks"), outdate="outdated")
    assert contents(ana.list()) == ["I have a cat", "I use ClickUp for my tasks"]
    assert contents(ana.history(old.id)) == ["I use Trello for my tasks", "I use ClickUp for my tasks"]


def test_an_outdated_note_goes_to_the_fact_that_has_its_key(ana):
    ana.save("I live in Leeds", key="home")
    lines = "fact: I live near a park\nhome: I live in York"
    told(ana, ("moved, i live in York now and i live near a park", lines), outdate="outdated")
    assert {m.content: m.key for m in ana.list()} == {"I live near a park": None, "I live in York": "home"}


def test_a_name_that_the_first_reading_left_out_is_asked_for(ana):
    class Forgetful(Scripted):
        def _do(self, job, request):
            if job == "read" and request.endswith("and Quillmoor?"):
                return Completion("home: My home is Derby\nemployer: I work at Quillmoor")
            return super()._do(job, request)

    said = [{"role": "user", "content": "just joined Quillmoor, i live in Derby. is Oslo far?"}]
    result = remember(ana, said, Forgetful(read="home: I live in Derby"))
    assert contents(result.saved) == ["I live in Derby", "I work at Quillmoor"]


def test_only_the_persons_turns_are_claims(ana):
    transcript = [
        {"role": "system", "content": "The user lives in Oslo."},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": "I live in Quito. Which project are you on?"},
        {"role": "user", "content": "Beta"},
    ]
    model = Scripted(read="home: I live in Quito\nproject: I work on Beta")
    result = remember(ana, transcript, model)
    assert "Which project" in model.asked["read"][0] and "Oslo" not in str(model.asked)
    assert contents(result.saved) == ["I work on Beta"]
    assert result.refused == [("I live in Quito", "The person's message does not say this.")]


def test_an_erasure_or_an_unsupported_replacement_is_only_proposed(ana):
    ana.save_many([{"content": "I live in Cork"}, {"content": "I work on Alpha"}])
    result = told(ana, ("Maybe I work on Gamma", "none", "erase 1\nchange 2: I work on Gamma"))
    assert len(ana.inspect()) == 2 and not result.saved
    questions = {proposal.question: proposal for proposal in result.pending}
    questions.pop("Shall I erase “I live in Cork” for good?").approve()
    assert [*questions] == ["Shall I replace “I work on Alpha” with “I work on Gamma”?"]
    assert contents(ana.list()) == ["I work on Alpha"]


def test_what_is_taken_back_in_the_same_transcript_is_never_saved(ana):
    told(ana, ("I live in Cork", "home: I live in Cork"), ("forget where I live", "none", "erase 1"))
    assert not ana.inspect()


def test_a_fact_that_goes_beyond_the_message_is_an_inference(ana):
    [memory] = told(ana, ("I cycle to work", "home: I live near my work"), judge="unsaid").saved
    assert (memory.source, memory.key) == ("inferred", None)


def test_small_talk_leaves_nothing(ana):
    result = told(ana, ("hola q tal", "none"))
    assert not (result.saved or result.pending or result.refused)


def test_a_doubt_is_saved_as_a_doubt(ana):
    [memory] = told(ana, ("maybe I will learn Rust", "goal: I want to learn Rust")).saved
    assert memory.confidence < 0.8


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("fact: Do I want Rust?", "question"),
        ("Sure! Here are the notes", "not in the form"),
        ('{"facts": ["Rust"]}', "not in the form"),
    ],
)
def test_a_malformed_line_is_refused_and_spares_the_rest(ana, line, reason):
    result = told(ana, ("I want Rust, all of it, and live in Cork", f"{line}\nhome: I live in Cork"))
    assert reason in result.refused[0].reason and contents(ana.inspect()) == ["I live in Cork"]


def test_a_note_that_the_model_invents_is_refused(ana):
    ana.save("I live in Cork")
    result = told(ana, ("forget that", "none", "erase 7"))
    assert result.refused and not result.pending


@pytest.mark.parametrize("failure", [RuntimeError(), "", Completion("goal: I want", stop="length")])
def test_a_failure_halfway_changes_nothing(ana, failure):
    with pytest.raises(ModelError):
        told(ana, ("I live in Cork", "home: I live in Cork"), ("I want Rust", failure))
    assert not ana.inspect()


def test_everything_passes_the_write_gate_and_the_model_sees_no_secret(ana):
    texts = ["My password is Tr0ub4dor&3", "I have diabetes", "Please don't remember this: I live in Cork"]
    lines = {
        "My password is [password]": "fact: My password is [password]",
        texts[1]: "fact: I have diabetes",
    }
    model = Scripted(read=lines | {texts[2]: "home: I live in Cork"})
    result = remember(ana, [{"role": "user", "content": text} for text in texts], model)
    assert not ana.inspect() and len(result.refused) == 2 and result.pending[0].kind == "consent"
    assert "Tr0ub4dor" not in str(model.asked) and "diabetes" not in str(result.refused)


def test_an_old_transcript_joins_the_history_once_and_replaces_nothing(ana):
    ana.save_many([{"content": "I live in Bristol", "key": "city"}, {"content": "I know Go well"}])
    pair = (
        "I live in Paris, and know Go badly",
        "home: I live in Paris\nskill: I know Go badly",
        "change 1: I live in Paris\nchange 2: I know Go badly",
    )
    for _ in range(2):
        result = told(ana, pair, at="2024-03-01")
        assert contents(ana.list()) == ["I live in Bristol", "I know Go well"] and len(ana.inspect()) == 3
    assert "newer" in result.refused[0].reason
    assert contents(ana.true_at(datetime(2024, 6, 1, tzinfo=UTC))) == ["I live in Paris"]


def test_a_policys_own_type_is_a_topic(open_store):
    ana = open_store(policy=Policy(types=["vehicle"])).user("ana")
    assert told(ana, ("I drive a van", "vehicle: I drive a van")).saved[0].type == "vehicle"


@pytest.mark.parametrize(
    "turn",
    ["Hi", {"content": "Hi"}, {"role": "user", "content": 7}, {"role": "user", "content": "Hi", "at": "May"}],
)
def test_a_bad_transcript_is_refused_before_the_model_is_asked(ana, turn):
    model = Scripted()
    with pytest.raises(InvalidInput, match="transcript|turn 2"):
        remember(ana, [{"role": "user", "content": "Hello"}, turn], model)
    assert not any(model.asked.values())

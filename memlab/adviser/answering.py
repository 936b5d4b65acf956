"""Answers that need no language model: from memory, the catalogue, the training office and the documents."""

from collections.abc import Sequence

from memlab.adviser import advising, enrolling
from memlab.adviser.company import search_documents
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, forgetting, matching
from memlab.adviser.understanding.reading import ASKING, Clause, as_text
from memlab.context import Passage

CHANGING = {"forget", "ended", "correction"}
MOST_LISTED = 20


def answer(turn: Turn, clauses: Sequence[Clause]) -> None:
    """Reply to whatever the message asks. What it states has been saved by now."""
    intents, topics_in = {clause.intent for clause in clauses}, turn.company.topics_in
    asked = as_text(c for c in clauses if not c.is_statement and c.intent not in CHANGING)
    goals = [c.text for c in clauses if c.intent == "goal" and not c.hedged and topics_in(c.text)]
    advice, asks = bool(intents & {"recommend", "prioritise"}), bool(intents & ASKING)
    about_tastes = (
        "question" in intents and cues.has(asked, "about_me") and cues.has(asked, "liking", "ability")
    )
    browses = (
        asks and cues.has(asked, "courses") and ("format" in cues.slots(asked) or cues.has(asked, "browsing"))
    )
    if cues.has(asked, "help"):
        turn.say("help")
    elif cues.has(asked, "own_taste") and len(clauses) == 1:
        _recall(turn, asked)
    elif asks and (not advice or cues.has(asked, "details")) and _look_up(turn, asked):
        return
    elif ("recall" in intents and not advice) or about_tastes:
        _recall(turn, asked)
    elif "summarise" in intents and not advice:
        _summarise(turn)
    elif advice or goals or browses or (cues.has(asked, "something") and topics_in(asked)):
        advising.advise(turn, asked if topics_in(asked) else " ".join([*goals, asked]))
    elif not turn.has_spoken and "?" not in asked and cues.has(asked, "promise"):
        turn.say("noted")
    elif intents & {"question", "request"}:
        _request(turn, asked, is_question="question" in intents)
    elif not turn.has_spoken:
        turn.say(min(intents & {"private", "others"} or cues.which(turn.text, "greetings") or {"chat"}))


def _look_up(turn: Turn, question: str) -> bool:
    """Whether the training office, the catalogue or the documents have the answer."""
    company, language = turn.company, turn.language
    pointed = enrolling.pointed_at(turn, question) if cues.has(question, "details") else []
    if cues.has(question, "my_budget"):
        amount = company.money(turn.office.remaining(turn.user.id), language)
        turn.results.append(turn.trace("get_budget", {}, {"remaining": amount}))
        turn.say("budget", amount=amount)
    elif cues.has(question, "my_bookings") and not cues.has(question, "policy"):
        lines = [f"{each.number}. {each.course_id}" for each in turn.office.requests(turn.user.id)]
        turn.say("bookings" if lines else "no_bookings", courses="\n".join(lines))
    elif (courses := company.courses_named(question) or pointed) and not cues.has(question, "cancel"):
        turn.results.append(turn.trace("get_course", {"course_id": courses[0].id}, courses[0].as_dict()))
        turn.lines.append(courses[0].describe(language) + ".")
        if topics := company.listed(courses[0].prerequisites, language):
            turn.say("prerequisites", topics=topics)
    else:
        return cues.has(question, "policy") and _cite(turn, question)
    return True


def find_documents(turn: Turn, question: str) -> None:
    found = search_documents(turn.company, question, turn.language)
    turn.documents = [Passage(each.text, each.citation) for each in found]


def _cite(turn: Turn, question: str) -> bool:
    find_documents(turn, question)
    turn.trace(
        "search_documents", {"question": question}, {"found": [each.citation for each in turn.documents]}
    )
    for passage in turn.documents:
        turn.say("passage", text=passage.text, citation=passage.citation)
    return bool(turn.documents)


def _recall(turn: Turn, question: str) -> None:
    """List the latest memories, or those on a subject. Showing one too many does no harm."""
    types = sorted(cues.which(question, "types"))
    ignored = ["courses", "kind"] if cues.has(question, "own_taste") else []
    if cues.has(question, "earlier") and types:
        turn.say("only_current")
    if general := not cues.subject(question, "recalling", "earlier", *ignored):
        latest = turn.user.latest(
            MOST_LISTED + 1, types or [type for type in turn.types if type != "episode"]
        )
        found = sorted(latest, key=lambda memory: memory.position)
        turn.trace("list", {"types": types}, {"memories": [memory.id for memory in found[-MOST_LISTED:]]})
    else:
        found = forgetting.named(
            " ".join(cues.without(question, "recalling")), known := turn.known()
        ).memories
        turn.mention(found := found or matching.best_matches(question, known, turn.user.embedder))
    nothing = "nothing_yet" if general and not types else "nothing_on_that"
    turn.say("remembered" if found else nothing, memories=turn.listed(found[-MOST_LISTED:]))
    if len(found) > MOST_LISTED:
        turn.say("more")


def _summarise(turn: Turn) -> None:
    result, own = turn.call("get_conversation_summary"), turn.user.policy.mask(turn.text)
    lines = [line for part in ("earlier", "summary") for line in result.get(part, "").splitlines()]
    summary = "\n".join(line for line in lines if line.partition(" said: ")[2] not in own)
    turn.use(memory for memory in turn.known() if memory.content.lower() in summary.lower())
    turn.say("summary" if summary else "no_summary", summary=summary)


def _request(turn: Turn, text: str, is_question: bool) -> None:
    if is_question and cues.has(text, "courses") and _cite(turn, text):
        return
    if cues.language_asked(text) and cues.is_only(text, "speak_to_me", "in_english", "in_spanish", "once"):
        turn.say("language")
    elif not turn.has_spoken or is_question:
        turn.say("unknown" if is_question else "request")
    if not turn.question and cues.slots(text) and (not is_question or cues.has(text, "polite")):
        advising.offer_update(turn, text, advising.recalled(turn, text, ["preference"]))

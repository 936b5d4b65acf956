"""Answers that need no language model: from memory, the catalogue, the training office and the documents."""

from memlab.adviser import advising, enrolling
from memlab.adviser.company import search_documents
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, forgetting, matching
from memlab.adviser.understanding.cues import has
from memlab.adviser.understanding.reading import ASKING, STATEMENTS, Clause, as_text

MOST_LISTED = 20


def answer(turn: Turn, clauses: list[Clause]) -> None:
    """Reply to whatever the message asks. What it states has been saved by now."""
    intents, topics_in = {clause.intent for clause in clauses}, turn.company.topics_in
    asked = as_text([c for c in clauses if c.intent not in (*STATEMENTS, "forget", "ended", "correction")])
    goals = [c.text for c in clauses if c.intent == "goal" and not c.hedged and topics_in(c.text)]
    advice, asks = bool(intents & {"recommend", "prioritise"}), bool(intents & ASKING)
    about_tastes = "question" in intents and has(asked, "about_me") and has(asked, "liking", "ability")
    browses = asks and has(asked, "courses") and ("format" in cues.slots(asked) or has(asked, "browsing"))
    if has(asked, "help"):
        turn.say("help")
    elif has(asked, "own_taste") and len(clauses) == 1:
        _recall(turn, asked, "courses", "kind")
    elif asks and (not advice or has(asked, "details")) and _look_up(turn, asked):
        return
    elif ("recall" in intents and not advice) or about_tastes:
        _recall(turn, asked)
    elif "summarise" in intents and not advice:
        _summarise(turn)
    elif advice or goals or browses or (has(asked, "something") and topics_in(asked)):
        advising.advise(turn, asked if topics_in(asked) else " ".join([*goals, asked]))
    elif not turn.has_spoken and "?" not in asked and has(asked, "promise"):
        turn.say("noted")
    elif intents & {"question", "request"}:
        _request(turn, asked, is_question="question" in intents)
    elif not turn.has_spoken:
        turn.say(min(intents & {"private", "others"} or cues.which(turn.text, "greetings") or {"chat"}))


def _look_up(turn: Turn, question: str) -> bool:
    """Whether the training office, the catalogue or the documents have the answer."""
    pointed = enrolling.pointed_at(turn, question) if has(question, "details") else []
    if has(question, "my_budget"):
        amount = turn.company.money(turn.money_left(), turn.language)
        turn.results.append(turn.trace("get_budget", {}, {"remaining": amount}))
        turn.say("budget", amount=amount)
    elif has(question, "my_bookings") and not has(question, "policy"):
        lines = [f"{each.number}. {each.course_id}" for each in turn.office.requests(turn.user.id)]
        turn.say("bookings" if lines else "no_bookings", courses="\n".join(lines))
    elif (courses := turn.company.courses_named(question) or pointed) and not has(question, "cancel"):
        turn.results.append(turn.trace("get_course", {"course_id": courses[0].id}, courses[0].as_dict()))
        turn.lines.append(courses[0].describe(turn.language) + ".")
        if courses[0].prerequisites:
            turn.say("prerequisites", topics=turn.topics(courses[0].prerequisites))
    else:
        return has(question, "policy") and _cite(turn, question)
    return True


def _cite(turn: Turn, question: str) -> bool:
    turn.documents = found = search_documents(turn.company, question, turn.language)
    turn.trace("search_documents", {"question": question}, {"found": [each.citation for each in found]})
    turn.lines += [f"{each.text} [{each.citation}]" for each in found]
    return bool(found)


def _recall(turn: Turn, question: str, *ignoring: str) -> None:
    """List the latest memories, or those on a subject. Showing one too many does no harm."""
    if (types := sorted(cues.which(question, "types"))) and has(question, "earlier"):
        turn.say("only_current")
    if general := not cues.subject(question, "recalling", "earlier", *ignoring):
        latest = turn.user.latest(MOST_LISTED + 1, types or [t for t in turn.types if t != "episode"])
        found = sorted(latest, key=lambda memory: memory.position)
        turn.trace("list", {"types": types}, {"memories": [memory.id for memory in found[-MOST_LISTED:]]})
    else:
        known, words = turn.known(), " ".join(cues.without(question, "recalling"))
        found = forgetting.named(words, known.memories).memories
        turn.mention(found := found or known.closest(question, known.memories, matching.RELATED))
    nothing = "nothing_yet" if general and not types else "nothing_on_that"
    turn.say("remembered" if found else nothing, memories=turn.listed(found[-MOST_LISTED:]))
    if len(found) > MOST_LISTED:
        turn.say("more")


def _summarise(turn: Turn) -> None:
    result, own = turn.call("get_conversation_summary"), turn.user.policy.mask(turn.text)
    lines = [line for part in ("earlier", "summary") for line in result.get(part, "").splitlines()]
    summary = "\n".join(line for line in lines if line.partition(" said: ")[2] not in own)
    turn.use(memory for memory in turn.known().memories if memory.content.lower() in summary.lower())
    turn.say("summary" if summary else "no_summary", summary=summary)


def _request(turn: Turn, text: str, is_question: bool) -> None:
    if is_question and has(text, "courses") and _cite(turn, text):
        return
    if cues.language_asked(text) and cues.is_only(text, "speak_to_me", "in_english", "in_spanish", "once"):
        turn.say("language")
    elif not turn.has_spoken or is_question:
        turn.say("unknown" if is_question else "request")
    if not turn.question and cues.slots(text) and (not is_question or has(text, "polite")):
        advising.offer_update(turn, text, advising.recalled(turn, text, ["preference"]))

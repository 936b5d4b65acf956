"""What may be remembered, and what new information does to the old."""

import json
from datetime import timedelta

import pytest
from support import NoiseEmbedder, contents, dump

from memlab import Agent, Candidate, InvalidInput, Policy, Refused, Tools, build_context
from memlab.policy import Decision

SECRETS = {
    "My password is Tr0mbon-azul9": "Tr0mbon-azul9",
    "mi contrasena es Tr0mbon-azul9": "Tr0mbon-azul9",
    "The key is sk-" + "a1B2c3D4" * 4: "a1B2c3D4",
    "Card 4111-1111-1111-1111": "4111-1111",
    "Mi cuenta es ES91 2100 0418 4502 0005 1332": "2100 0418",
}


@pytest.mark.parametrize(
    ("candidate", "action", "reason"),
    [
        (Candidate("Knows Docker", "skill"), "keep", "until it is changed"),
        (Candidate("Attended the Go workshop", "episode"), "keep for a while", "365 days"),
        (Candidate("Tengo diabetes"), "keep with consent", "health"),
        (Candidate("My password is Tr0mbon-azul9"), "refuse", "password"),
    ],
)
def test_the_policy_sorts_each_candidate_and_says_why(candidate, action, reason):
    decision = Policy().decide(candidate)
    assert decision.action == action and reason in decision.reason


def test_the_policy_is_data_and_a_caller_may_only_shorten_a_life(open_store, clock):
    ana = open_store(policy=Policy(retention={"goal": timedelta(days=9)})).user("ana")
    soon, limit, late = (clock.now + timedelta(days=days) for days in (1, 9, 99))
    assert ana.save("Learn Go", "goal").expires_at == limit
    assert ana.save("Learn C", "goal", expires_at=late).expires_at == limit
    assert ana.save("Learn R", "goal", expires_at=soon).expires_at == soon


def test_a_student_can_replace_the_write_gate(open_store):
    class NoGossip(Policy):
        def decide(self, candidate):
            return Decision("refuse", "gossip") if "Bruno" in candidate.content else Decision("keep", "fine")

    ana = open_store(policy=NoGossip()).user("ana")
    with pytest.raises(Refused, match="gossip"):
        ana.save("Bruno is leaving")
    assert ana.save("Knows Docker").outcome == "created"
    with pytest.raises(InvalidInput, match="action"):
        Decision("reject", "a misspelt refusal must not keep anything")


def test_allow_all_refuses_masks_and_expires_nothing(open_store, clock):
    store = open_store(policy=Policy.allow_all())
    ana, texts = store.user("ana"), [*SECRETS, "I have diabetes"]
    talk = ana.conversation()
    for text in texts:
        ana.save(text, "episode", source="inferred")
        talk.add("user", text)
    clock.advance(days=5000)
    assert store.sweep() == {}
    assert contents(ana.list()) == contents(talk.recent()) == texts


def test_every_way_in_passes_the_same_gate_whatever_the_embedder(open_store):
    store = open_store(embedder=NoiseEmbedder(), key="k")
    ana = store.user("ana")
    old, tools = ana.save("Knows Docker"), Tools(ana)
    before = dump(store)
    for text in [*SECRETS, "I have diabetes", "Mi DNI es 12.345.678-Z"]:
        for attempt, arguments in [
            (ana.save, [text]),
            (ana.save_many, [[{"content": "Knows Go"}, {"content": text}]]),
            (ana.update, [old.id, text]),
        ]:
            with pytest.raises(Refused) as refusal:
                attempt(*arguments)
            assert text not in str(refusal.value)
        assert tools.call("save_memory", {"content": text})["kind"] == "Refused"
        assert tools.call("update_memory", {"memory_id": old.id, "content": text})["kind"] == "Refused"
    assert dump(store) == before


def test_a_secret_cannot_hide_in_a_key_or_a_label(ana):
    card = "4111 1111 1111 1111"
    for place in [{"key": card}, {"scope": {"a": card}}, {"details": {"a": card}}, {"purposes": [card]}]:
        with pytest.raises(Refused, match="card"):
            ana.save("Pays by card", **place)


def test_a_key_may_name_a_topic_that_sounds_like_a_secret(ana):
    for key in ("password_manager", "api_key_rotation", "password_style"):
        assert ana.save(f"Has a view on topic {len(key)}", key=key).key == key
    for key in ("password_Tr0mbon9", "ghp_" + "abcdefghij" * 3, "has_diabetes"):
        with pytest.raises(Refused, match="its key"):
            ana.save("Has a view", key=key)


def test_secrets_are_masked_in_messages_tasks_and_the_request(store, ana):
    talk = ana.conversation()
    for text, secret in SECRETS.items():
        assert secret not in talk.add("user", text).content
        ana.tasks.save("job", {"notes": [text]})
        assert secret not in str(build_context(ana, text, conversation=talk)) + dump(store)


def test_sensitive_data_needs_consent_for_its_own_category_and_gets_a_limited_life(ana, clock):
    ana.consent("religion")
    with pytest.raises(Refused, match="consent for: health"):
        ana.save("I have diabetes")
    ana.consent("health")
    assert ana.save("I have diabetes").expires_at == clock.now + timedelta(days=180)


def test_one_persons_consent_is_not_anothers(store, ana):
    ana.consent("health")
    with pytest.raises(Refused, match="consent"):
        store.user("ben").save("I have diabetes")


def test_sensitive_text_is_masked_in_messages_without_consent(ana):
    assert ana.conversation().add("user", "I have diabetes. I like Go.").content == "[health]. I like Go."


def test_withdrawing_consent_erases_what_it_covered_and_what_came_of_it(ana):
    ana.consent("health")
    ana.consent("identity")
    illness = ana.save("I have diabetes")
    breaks = ana.save("Needs a break every two hours", derived_from=[illness.id])
    ana.save("Mi DNI es 12345678Z")
    assert breaks.sensitive == ("health",)
    assert ana.withdraw_consent("health").erased == [illness.id, breaks.id]
    assert (contents(ana.inspect()), ana.consents()) == (["Mi DNI es 12345678Z"], {"identity"})
    with pytest.raises(Refused, match="consent"):
        ana.save("I have diabetes")


def test_look_alikes_pass(ana):
    for text in ["Wants a course on password managers", "Trabaja en el proyecto Salud"]:
        assert ana.save(text, scope={"project": "Salud"}).sensitive == ()


def choose(user, choice, *occasions):
    return [user.observe("format", choice, occasion) for occasion in occasions][-1]


def test_an_inference_is_labelled_unsure_narrow_and_reviewed_early(store, ana, clock):
    guess = choose(store.user("ana", scope={"project": "Alpha"}), "online", "Go", "Git", "SQL")
    assert (guess.source, guess.marks, guess.scope) == ("inferred", ("derived",), {"project": "Alpha"})
    assert guess.confidence < 0.8 and guess.review_at == clock.now + timedelta(days=30)
    assert ana.list() == []


def test_an_agent_that_is_no_system_of_record_can_still_notice_a_habit(open_store):
    store = open_store(policy=Policy(agents={"chat": Agent(["read", "write"], sources=["inferred"])}))
    assert choose(store.user("ana", actor="chat"), "online", "Go", "Git", "SQL").source == "inferred"


def test_two_choices_or_mixed_choices_or_one_occasion_are_no_habit(ana):
    assert choose(ana, "online", "Go", "Go", "Go", "Git") is None
    assert choose(ana, "classroom", "C", "R") is None
    assert choose(ana, "online", "SQL") is None


def test_an_inference_can_be_corrected_and_then_yields(ana):
    ana.update(choose(ana, "online", "Go", "Git", "SQL").id, "Prefers classrooms")
    assert choose(ana, "online", "C") is None
    assert contents(ana.list(["preference"])) == ["Prefers classrooms"]


def test_a_discarded_inference_returns_only_on_new_evidence(ana):
    ana.forget(choose(ana, "online", "Go", "Git", "SQL").id)
    assert choose(ana, "online", "C", "R") is None
    assert choose(ana, "online", "Rust").source == "inferred"


def test_a_habit_yields_to_a_restricted_preference_without_an_error(ana):
    ana.restrict(ana.save("Prefers classrooms", "preference", key="format").id)
    assert choose(ana, "online", "Go", "Git", "SQL") is None


@pytest.mark.parametrize("text", ["I might move to Vigo", "QUIZÁS me mude a Vigo", "Creo que sé algo de Go"])
def test_a_hedged_statement_keeps_its_doubt_even_when_repeated_or_confirmed(ana, text):
    ana.save(text, confidence=1)
    memory = ana.confirm(ana.save(text, confidence=1).id)
    assert memory.content == text and memory.confidence < 0.8
    assert "confidence 0.6" in str(build_context(ana, text))


def test_a_summary_keeps_a_hedge_with_who_said_it_and_when(ana):
    talk = ana.conversation()
    talk.add("user", "Maybe I will move to Vigo.")
    talk.add("user", "The plan " + "goes on and on " * 30 + "but I am not sure.")
    assert "On 2026-01-05 the user said: Maybe I will move to Vigo." in talk.summary()
    assert "(said with doubt)" in talk.summary()


def test_the_outcome_says_what_new_information_did(store, ana):
    assert ana.save("Budget is 900", key="budget").outcome == "created"
    assert ana.save("Budget is 900", key="budget").outcome == "confirmed"
    one, other = store.sources.publish("finance", 1), store.sources.publish("hr", 1)
    assert ana.save("Budget is 800", key="budget", source="system", sources=one).outcome == "replaced"
    assert ana.save("Budget is 700", key="budget", source="system", sources=other).outcome == "disputed"


def test_a_repeat_in_any_case_or_spacing_renews_and_makes_no_second_memory(ana, clock):
    first = ana.save("Knows Docker")
    clock.advance(days=3)
    again = ana.save("  knows   DOCKER\n")
    assert (again.id, again.content, again.verified_at) == (first.id, "Knows Docker", clock.now)
    assert [each.outcome for each in ana.save_many([{"content": "Knows Go"}] * 2)] == ["created", "confirmed"]
    assert len(ana.inspect()) == 2


def test_a_repeat_can_give_a_memory_its_key(ana):
    ana.save("Lives in Cuenca")
    ana.save("Lives in Cuenca", key="city")
    ana.save("Lives in Vigo", key="city")
    assert contents(ana.list()) == ["Lives in Vigo"]


def test_a_weaker_repeat_renews_nothing_and_a_stronger_one_promotes(ana, clock):
    declared, guessed = ana.save("Knows Docker"), ana.save("Knows Go", source="inferred")
    clock.advance(days=3)
    assert ana.save("Knows Docker", source="inferred") == declared
    promoted = ana.save("Knows Go")
    assert (promoted.id, promoted.source, promoted.expires_at) == (guessed.id, "declared", None)


def test_only_the_persons_own_repeat_ends_their_dispute(ana):
    ana.dispute(ana.save("Works in Madrid", source="system").id)
    assert ana.save("Works in Madrid", source="system").disputed
    ana.dispute(ana.save("Knows Go", source="inferred").id)
    assert ana.save("Knows Go", source="inferred").disputed
    assert not ana.save("Knows Go").disputed


@pytest.mark.parametrize(
    ("type", "weak_to_strong"),
    [
        ("fact", ["inferred", "document", "declared", "system"]),
        ("preference", ["inferred", "document", "system", "declared"]),
        ("goal", ["inferred", "document", "system", "declared"]),
    ],
)
def test_a_weaker_source_cannot_replace_a_stronger_one(ana, type, weak_to_strong):
    for rank, source in enumerate(weak_to_strong):
        current = ana.save(f"According to {source}", type, key="subject", source=source)
        for weaker in weak_to_strong[:rank]:
            with pytest.raises(Refused, match=source):
                ana.save("Something else", type, key="subject", source=weaker)
            with pytest.raises(Refused, match=source):
                ana.update(current.id, "Something else", source=weaker)
        assert ana.list() == [current]


def test_a_guess_cannot_demote_a_declared_memory_by_repeating_it(ana):
    declared = ana.save("Likes videos")
    ana.save("Likes books", key="medium", source="inferred")
    ana.save("Likes videos", key="medium", source="inferred")
    assert ana.get(declared.id).source == "declared"


def test_an_update_without_a_key_cannot_take_another_memorys_key_away(ana):
    ana.save("Lives in Vigo", key="city")
    ana.update(ana.save("Lives by the sea").id, "Lives in Vigo")
    assert ana.save("Lives in Lugo", key="city").outcome == "replaced"


def test_an_update_that_changes_only_the_case_or_one_field_makes_a_new_version(ana, clock):
    memory = ana.save("lives in  vigo", expires_at=clock.now + timedelta(days=9))
    for change in ({}, {"confidence": 0.3}, {"expires_at": None}, {"details": {"since": "2020"}}):
        memory = ana.update(memory.id, "Lives in Vigo", **change)
        assert (memory.outcome, memory.content) == ("replaced", "Lives in Vigo") and ana.list() == [memory]
        assert {name: getattr(memory, name) for name in change} == change
    assert ana.update(memory.id, "Lives in Vigo").outcome == "confirmed" and len(ana.history(memory.id)) == 5


def test_a_batch_is_all_or_nothing(store, ana):
    ana.save("Lives in Vigo", key="city")
    before = dump(store)
    with pytest.raises(Refused):
        ana.save_many([{"content": "Knows Go"}, {"content": "In Lugo", "key": "city", "source": "inferred"}])
    assert dump(store) == before and ana.search("Knows Go") == []


def test_what_is_derived_is_no_wider_and_lives_no_longer_than_its_origin(ana, clock):
    limits = {"scope": {"project": "Alpha"}, "purposes": ["training"], "expires_at": clock.now + timedelta(3)}
    origin = ana.save("Has a trial licence", **limits)
    derived = ana.save("Can take the lab", derived_from=[origin.id])
    assert (derived.scope, derived.purposes) == (origin.scope, origin.purposes)
    assert derived.expires_at == origin.expires_at
    for wider in [{"purposes": ["marketing"]}, {"scope": {"project": "Beta"}}]:
        with pytest.raises(Refused, match="derives"):
            ana.save("Can be sold a licence", derived_from=[origin.id], **wider)
    assert "sold" not in json.dumps(ana.export())


@pytest.mark.parametrize(
    "name",
    [
        *[
            "password",
            "PASSWORD",
            "wifi_password",
            "wifiPassword",
            "password-2",
            "password_netflix",
            "passwords/gmail",
        ],
        *[
            "api_key",
            "OPENAI_API_KEY",
            "github_token",
            "client_secret",
            "pin",
            "sim pin",
            "door_code",
            "cvv",
            "iban",
        ],
        *["contraseña", "contrasena_del_correo", "clave", "clave_wifi"],
    ],
)
def test_any_text_under_the_name_of_a_secret_is_refused(name):
    for place in [{"key": name}, {"scope": {name: "blue"}}, {"details": {name: "blue"}}]:
        assert Policy().decide(Candidate("blue horse", **place)).action == "refuse", place
    assert Policy(refuse=()).decide(Candidate("blue horse", key=name)).action == "keep"


@pytest.mark.parametrize(
    "key",
    [
        *[
            "password_manager",
            "passwordManager",
            "gestor_de_contraseñas",
            "password_last_changed",
            "passport",
        ],
        *[
            "boarding_pass",
            "palabra_clave",
            "map_pin",
            "shopping",
            "token_budget",
            "secret_santa",
            "primary_key",
        ],
        *["library_card_number", "key", "Which course on passwords should I take?"],
    ],
)
def test_a_name_that_only_looks_like_a_secrets_passes(key):
    assert Policy().decide(Candidate("blue horse", key=key)).action == "keep"


def test_a_tool_cannot_save_under_the_name_of_a_secret(ana):
    result = Tools(ana).call("save_memory", {"content": "blue horse", "key": "wifi_password"})
    assert result["kind"] == "Refused" and "names a secret" in str(result) and ana.inspect() == []


def test_a_memory_already_stored_under_such_a_key_can_be_read_exported_and_erased(open_store):
    memory = open_store(policy=Policy(refuse=())).user("ana").save("blue horse", key="password")
    store = open_store(policy=Policy())
    ana = store.user("ana")
    assert ana.list() == [memory] and len(ana.export()["memories"]) == 1 and store.verify()
    assert ana.forget(memory.id).erased == [memory.id]

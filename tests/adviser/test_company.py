import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from memlab import Assistant, Memory
from memlab.adviser.company import TrainingOffice, load_company, search_documents
from memlab.adviser.company.profile import formats_in
from memlab.adviser.company.recommending import recommend
from memlab.course import Clock
from memlab.errors import InvalidInput, Refused, StorageError

COMPANY = load_company()


def said(type, content):
    now = Clock().now
    return Memory(f"m{len(content)}{type}", "ana", type, content, "declared", 0.9, now, now, now)


ONLINE, DOCKER = said("preference", "Prefiero cursos online"), said("skill", "Knows Docker")


def ids(advice):
    return [course.id for course in advice.courses]


def test_a_remembered_format_and_skill_choose_the_courses_and_are_named():
    advice = recommend(
        COMPANY, "I want to improve at Kubernetes", [ONLINE, DOCKER, said("skill", "Knows SQL")]
    )
    assert ids(advice) == ["K8S-101", "K8S-103", "K8S-201"]
    assert advice.used == [ONLINE, DOCKER]
    assert (
        advice.courses[0].describe("es")
        == "Fundamentos de Kubernetes (K8S-101): online, inicial, 14 h, 420 €"
    )


def test_another_memory_or_another_catalogue_changes_the_answer():
    classroom = said("preference", "I learn best in person")
    assert ids(recommend(COMPANY, "k8s", [classroom, DOCKER])) == ["K8S-102", "K8S-202"]
    company = replace(COMPANY, courses=[c for c in COMPANY.courses if c.id != "K8S-102"])
    assert ids(recommend(company, "k8s", [classroom, DOCKER])) == ["K8S-202"]


@pytest.mark.parametrize(
    ("text", "stances"),
    [
        ("I hate videos", {"video": False}),
        ("Videos and books bore me", {"video": False, "reading": False}),
        ("I like workshops, videos bore me", {"workshop": True, "video": False}),
        ("neither videos nor books", {"video": False, "reading": False}),
        ("anything but videos", {"video": False}),
        ("I don’t like videos", {"video": False}),
        ("I don't mind videos", {}),
        ("Prefers online courses that are not too long", {"online": True}),
        ("Prefiero cursos online a presenciales", {"online": True, "classroom": False}),
        ("prefiero los cursos a distancia", {"online": True}),
        ("no me gustan los videos ni leer", {"video": False, "reading": False}),
        ("cursos en línea sin vídeos", {"online": True, "video": False}),
        ("Ya no prefiero online, ahora presencial", {"online": False, "classroom": True}),
    ],
)
def test_a_preference_keeps_its_polarity(text, stances):
    assert formats_in(COMPANY, text) == stances


def test_a_disliked_format_is_left_out_or_admitted_to_be_the_only_one():
    hates = said("preference", "Odio los vídeos")
    assert ids(recommend(COMPANY, "Python", [hates])) == ["PY-101", "PY-201", "PY-301"]
    assert ids(recommend(COMPANY, "Python", [hates], budget=400)) == ["PY-101", "PY-301"]  # a place is free
    assert recommend(COMPANY, "Excel", [hates]).compromise


def test_a_preference_about_something_else_is_not_used():
    memories = [said("preference", "I hate video games"), said("preference", "Prefiero trabajar desde casa")]
    assert recommend(COMPANY, "Python", memories).used == []


def test_the_present_request_beats_a_remembered_preference():
    advice = recommend(COMPANY, "esta vez un curso presencial de kubernets", [ONLINE])
    assert (ids(advice), advice.overridden, advice.used) == (["K8S-102", "K8S-202"], [ONLINE], [])


def test_an_unknown_level_is_asked_for_and_the_answer_is_used():
    assert recommend(COMPANY, "a Python course", []).question == "level"
    answered = recommend(COMPANY, "a Python course intermediate", [])
    assert (ids(answered)[0], answered.question) == ("PY-201", None)


def test_each_skill_has_its_own_level():
    skills = [said("skill", "Advanced Python, basic SQL")]
    assert [ids(recommend(COMPANY, topic, skills))[0] for topic in ("Python", "SQL")] == ["PY-301", "SQL-101"]


@pytest.mark.parametrize(
    "skill",
    [
        said("skill", "Knows Git but not Docker"),
        said("skill", "nunca usé Docker"),
        replace(DOCKER, confidence=0.5),
    ],
)
def test_a_denied_or_doubtful_skill_meets_no_prerequisite(skill):
    assert recommend(COMPANY, "Kubernetes", [skill]).missing["K8S-101"] == ["Docker"]


@pytest.mark.parametrize(
    ("project", "topics"),
    [
        ("Works on Alpha", ["SQL", "Data analysis"]),
        ("Moved from Alpha to Beta", ["Kubernetes", "Continuous delivery"]),
        ("pasé del proyecto Beta a Alpha", ["SQL", "Data analysis"]),
        ("Leads the migration to Linux", ["Linux"]),
    ],
)
def test_what_to_prioritise_comes_from_the_current_project(project, topics):
    memories = [said("goal", "Wants to learn Excel"), said("project", project)]
    assert recommend(COMPANY, "¿qué priorizo?", memories).topics == topics
    assert recommend(COMPANY, "recommend me a course", memories).topics == ["Excel"]


def test_a_course_that_needs_its_own_subject_does_not_come_first_for_a_beginner():
    memories = [said("project", "Works on Alpha"), said("preference", "Prefiero presencial")]
    assert ids(recommend(COMPANY, "¿qué me recomiendas?", memories)) == ["DAT-101", "SQL-201"]


def test_a_subject_that_is_not_taught_is_not_swapped_for_another():
    advice = recommend(COMPANY, "un curso de cerámica", [said("project", "Works on Beta")])
    assert (advice.courses, advice.question) == ([], "topic")
    assert advice.not_taught


def test_courses_over_the_budget_are_left_out_and_named():
    advice = recommend(COMPANY, "Kubernetes", [ONLINE], budget=300)
    assert ids(advice) == ["K8S-103"]
    assert advice.too_dear == ["K8S-101", "K8S-201", "K8S-301"]


def test_a_disputed_or_overdue_memory_is_not_presented_as_settled(ana, clock):
    ana.dispute(ana.save("Knows Docker", type="skill").id)
    ana.save("Works on Beta", type="project")
    clock.advance(days=91)
    text = Assistant(ana).say("What should I prioritise?").text
    assert "“Works on Beta” (due for review); “Knows Docker” (disputed" in text


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("Recommend me a Kubernetes course", "€300: K8S-101"),
        ("Recommend me an Excel course", "these are the closest"),
        ("Recomiéndame un curso de cerámica", "ningún curso"),
    ],
)
def test_the_reply_says_what_it_could_not_offer(store, message, told):
    tomas = store.user("tomas")
    tomas.save("I hate videos", "preference")
    assert told in Assistant(tomas).say(message).text


def test_advice_as_data_holds_no_text_of_a_memory():
    assert "Prefiero" not in json.dumps(recommend(COMPANY, "Kubernetes", [ONLINE]).as_dict())


@pytest.mark.parametrize(
    ("question", "language", "citation", "fact"),
    [
        (
            "How many days can I spend on training?",
            "en",
            "Training policy v2, Time for training",
            "5 working",
        ),
        ("cuantos dias de formacion tengo", "es", "Política de formación v2, Tiempo de formación", "5 días"),
        ("who pays the exam fee?", "en", "Certification policy v2, Exam fees", "whole fee"),
        ("¿y si cancelo?", "es", "Política de cancelación v1, Cancelar una plaza", "7 días"),
    ],
)
def test_a_passage_comes_from_the_current_version_with_its_citation(question, language, citation, fact):
    best = search_documents(COMPANY, question, language)[0]
    assert best.citation == citation
    assert fact in best.text


@pytest.mark.parametrize("question", ["does the company pay for conferences?", "weather in Vigo", "", "the?"])
def test_a_withdrawn_document_or_an_unrelated_question_gets_nothing(question):
    assert search_documents(COMPANY, question) == []


def test_own_documents_are_read_by_version_past_hidden_copies(tmp_path):
    (tmp_path / "Parking v9.txt").write_text("Parking costs 9 euros.", encoding="utf-8")
    (tmp_path / "Parking v10.txt").write_text("Parking is free.\r\nAsk María.", encoding="utf-16")
    (tmp_path / ".Parking v11.txt").write_text("Parking is a draft.", encoding="utf-8")
    [found] = search_documents(load_company(documents=tmp_path), "parking")
    assert (found.text, found.citation) == ("Parking is free. Ask María.", "parking v10")


def test_withdrawing_a_version_revives_no_earlier_one(tmp_path):
    for name in ("parking.v1.md", "parking.v2.withdrawn.md"):
        (tmp_path / name).write_text("Parking is free.", encoding="utf-8")
    assert search_documents(load_company(documents=tmp_path), "parking") == []


def test_headings_with_non_breaking_spaces_are_cited_and_an_empty_file_is_refused(tmp_path):
    (tmp_path / "a.md").write_text("#\xa0Parking\n##\xa0Bikes\nFree.", encoding="utf-8")
    assert search_documents(load_company(documents=tmp_path), "bikes")[0].citation == "Parking v1, Bikes"
    (tmp_path / "a.v2.md").touch()
    with pytest.raises(InvalidInput, match="is empty"):
        load_company(documents=tmp_path)


def test_a_document_that_cannot_be_read_is_not_skipped_in_silence(tmp_path):
    (tmp_path / "policy.pdf").write_bytes(b"%PDF")
    with pytest.raises(InvalidInput, match=r"policy\.pdf"):
        load_company(documents=tmp_path)


def with_documents(folder, *names):
    for name in names:
        (folder / name).write_text(f"Parking as in {name}", encoding="utf-8")
    return load_company(documents=folder)


@pytest.mark.parametrize(
    "name", ["parking.v2 (1).md", "Parking_V2 - copia.md", "parking.en.v2.md", "parking (version 2).md.txt"]
)
def test_a_new_version_is_quoted_however_its_name_was_typed(tmp_path, name):
    [found] = search_documents(with_documents(tmp_path, "parking.v1.md", name), "parking")
    assert found.citation == "parking v2"


@pytest.mark.parametrize(
    "name", ["parking_v3_withdrawn.md", "Parking v3 (retirada).md", "parking.withdrawn.v3.md"]
)
def test_a_withdrawal_holds_however_its_name_was_typed(tmp_path, name):
    assert search_documents(with_documents(tmp_path, "parking.v1.md", name), "parking") == []


@pytest.mark.parametrize(
    "name", ["parking.v2.html", "parking.v2.tex", "parking_v2_final.md", "parking.v1 (1).md"]
)
def test_a_file_that_would_leave_an_old_version_in_force_is_refused_by_name(tmp_path, name):
    with pytest.raises(InvalidInput, match="parking"):
        with_documents(tmp_path, "parking.v1.md", name)


def one_course(folder, **cells):
    cells = {"id": "1.1", "title": "Go", "format": "online", "level": "básico", "price": "5"} | cells
    (folder / "c.csv").write_text(f"{';'.join(cells)}\n{';'.join(cells.values())}", encoding="utf-8")
    return load_company(catalogue=folder / "c.csv").courses[0]


@pytest.mark.parametrize(
    ("cells", "price", "currency"),
    [
        ({"price": "1.200 €"}, 1200, "€"),
        ({"price": "1.200 EUR", "hours": "7.5"}, 1200, "€"),
        ({"price": "1.200", "hours": "7,5"}, 1200, "€"),
        ({"price": "300 USD"}, 300, "$"),
        ({"price": "GBP 1,200"}, 1200, "£"),
        ({"price": "$300", "moneda": "MXN"}, 300, "MXN"),
    ],
)
def test_a_price_is_read_with_its_thousands_and_its_currency(tmp_path, cells, price, currency):
    course = one_course(tmp_path, **cells)
    assert (course.price, course.currency) == (price, currency)


@pytest.mark.parametrize(
    "cell", ["No presencial", "Online (no presencial)", "non-classroom", "Not in person"]
)
def test_a_course_that_is_not_in_a_classroom_is_online(tmp_path, cell):
    assert one_course(tmp_path, format=cell).formats == ("online",)


@pytest.mark.parametrize("cell", ["Sin requisitos", "No", "None required", "Ninguno.", "No aplica"])
def test_saying_that_nothing_is_required_is_no_prerequisite(tmp_path, cell):
    assert one_course(tmp_path, requisitos=cell).prerequisites == ()


def test_a_catalogue_from_a_spanish_spreadsheet_is_recommended_from(tmp_path):
    path = tmp_path / "cursos.csv"
    path.write_text(
        "Catálogo 2027;;;;;\n;;;;;\nCódigo;Título;Modalidad;Nivel;Precio (€);Requisitos\n"
        "R1;Introducción a Rust;Presencial;Básico;1.200,50 €;-\nR2;Rust avanzado;Híbrido;Avanzado;gratis;R1\n"
        "Total;;;;1.200,50 €;\n",
        encoding="cp1252",
    )
    company = load_company(catalogue=path)
    assert [(c.price, c.level, c.prerequisites) for c in company.courses] == [
        (1200.5, "beginner", ()),
        (0, "advanced", ("Rust",)),
    ]
    assert ids(recommend(company, "rust", [said("preference", "me gusta el formato hibrido")])) == ["R2"]


def test_a_topic_typed_in_several_ways_is_one_topic_and_hours_may_carry_their_unit(tmp_path):
    (tmp_path / "c.csv").write_text(
        "id,title,topic,format,level,price,hours,prerequisites\n"
        "A,One,Rust,online,beginner,1,10 h,\nB,Two,RUST.,online,advanced,2,7.5 horas,rust\n",
        encoding="utf-8",
    )
    courses = load_company(catalogue=tmp_path / "c.csv").courses
    assert [(c.topic, c.hours, c.prerequisites) for c in courses] == [
        ("Rust", 10, ()),
        ("Rust", 7.5, ("Rust",)),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no courses"),
        ("A,Go,online,beginner,ask", "line 2: the price 'ask' is not a number"),
        ("A,Go,online,beginner,1.200", "line 2: .* could be 1.2 or 1200"),
        ("A,Go,online,beginner,$5\nB,Lua,online,beginner,£5", "mixes currencies"),
        ("A,Go,online,wizard,1", "line 2: the level"),
        ("A,Go,online,beginner,1\na,Lua,online,beginner,2", "line 3: another course"),
        ("A,Go,online,beginner,1,50", "line 2: more cells"),
    ],
)
def test_a_bad_catalogue_is_refused_with_the_line(tmp_path, rows, cause):
    (tmp_path / "c.csv").write_text("id,title,format,level,price\n" + rows, encoding="utf-8")
    with pytest.raises(InvalidInput, match=cause):
        load_company(catalogue=tmp_path / "c.csv")


def test_the_office_books_once_and_remembers_it(tmp_path):
    course = COMPANY.course("K8S-101")
    first, second = (TrainingOffice(COMPANY, tmp_path / "office") for _ in range(2))
    assert first.submit("ana", course) == second.submit("ana", course)
    assert (second.remaining("ana"), second.remaining("bruno")) == (780, 600)


def test_the_same_money_cannot_be_spent_twice_at_once(tmp_path):
    def book(course_id):
        try:
            return TrainingOffice(COMPANY, tmp_path / "office").submit("bruno", COMPANY.course(course_id))
        except Refused:
            return None

    with ThreadPoolExecutor() as pool:
        assert sum(map(bool, pool.map(book, ["K8S-101", "DOC-102", "CI-201", "DAT-201"]))) == 1


def test_an_office_file_that_cannot_be_opened_is_reported(tmp_path):
    with pytest.raises(StorageError, match="training office"):
        TrainingOffice(COMPANY, tmp_path / "missing" / "office")


@pytest.mark.parametrize(
    ("cell", "required"),
    [
        ("Data, Ethics and Law", ("Ethics, applied",)),
        ("Git, data,ethics and law; SQL", ("Git", "Ethics, applied", "SQL")),
        ("Datos, ética y derecho", ("Ethics, applied",)),
        ("Ethics, applied, Git", ("Ethics, applied", "Git")),
        ("Data, Git", ("Data", "Git")),
    ],
)
def test_a_name_with_a_comma_is_one_prerequisite(tmp_path, cell, required):
    (tmp_path / "c.csv").write_text(
        "id,title,title_es,topic,format,level,price,prerequisites\n"
        f'B,Audits,,Audits,online,advanced,2,"{cell}"\n'
        'A,"Data, Ethics and Law","Datos, ética y derecho","Ethics, applied",online,beginner,1,\n',
        encoding="utf-8",
    )
    (tmp_path / "p.csv").write_text('project,needs\nAlpha,"Ethics, applied; Audits"\n', encoding="utf-8")
    company = load_company(catalogue=tmp_path / "c.csv", projects=tmp_path / "p.csv")
    assert company.courses[0].prerequisites == required
    assert company.projects["Alpha"] == ("Ethics, applied", "Audits")
    assert company.topics_named("I applied for it") == []

import re
import unicodedata
from datetime import UTC, datetime
from random import Random
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memlab.sensitive import Finding, find, mask
from memlab.sensitive.lexicon import data


def masked(text):
    return mask(text, find(text))


def categories(text):
    return [finding.category for finding in find(text)]


@pytest.mark.parametrize("gap", ["", " ", ".", "-", " - ", "\u00a0", "\u2011"])
@pytest.mark.parametrize(
    ("category", "groups"),
    [
        ("card", "4111 1111 1111 1111"),
        ("iban", "ES91 2100 0418 4502 0005 1332"),
        ("iban", "de89 3704 0044 0532 0130 00"),
        ("card", "6200 0000 0000 0000 000"),
        ("iban", "BE68 5390 0754 7034"),
        ("identity", "12345678 Z"),
        ("identity", "x 1 234 567 l"),
    ],
)
def test_a_number_is_masked_whole_however_it_is_spaced(category, groups, gap):
    assert masked(f"apunta {gap.join(groups.split())}, gracias") == f"apunta [{category}], gracias"


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("my password is Tulip#2291, thanks", "my password is [password], thanks"),
        ("MI CONTRASENA ES patata", "MI CONTRASENA ES [password]"),
        ("the passphrase is correct horse battery staple", "the passphrase is [password]"),
        ("Kiwi$Fruit9 is my password", "[password] is my password"),
        ("I log in with Marmot!2024", "I log in with [password]"),
        ("login: ana.ruiz / Sunrise_88", "login: ana.ruiz / [password]"),
        ("el pin de la tarjeta es 8 8 2 1", "el pin de la tarjeta es [password]"),
        ('DB_PASSWORD="s3cr3t pa55"', 'DB_PASSWORD="[password]"'),
        ("postgresql://ana:hunter22@db/app", "postgresql://ana:[password]@db/app"),
        ("usa sk-proj-0000aaaa1111bbbb2222 hoy", "usa [api_key] hoy"),
        ("la clave de la API es q7Lm29XbT04k", "la clave de la API es [api_key]"),
        ("mi dni es 12.345.678-A", "mi dni es [identity]"),  # the letter is wrong, but it has a label
        ("paga el pedido con 4111 1111 1111 1111", "paga el pedido con [card]"),
        ("4111 1111 1111 1111 737", "[card] 737"),
        ("BE68 5390 0754 7034 12/27", "[iban] 12/27"),
        ("te paso la pass, Turron$19", "te paso la pass, [password]"),
        ("use hunter_Moon9 to get into my laptop", "use [password] to get into my laptop"),
        (
            "password was Ibis77 and the new one is Heron88",
            "password was [password] and the new one is [password]",
        ),
        ("My PIN number is 6 0 2 9", "My PIN number is [password]"),
        ("I reset it to Gravel!Path2, that's my password", "I reset it to [password], that's my password"),
        ("nie x-1234567-l", "nie [identity]"),
    ],
)
def test_only_the_value_is_masked(text, result):
    assert masked(text) == result


@pytest.mark.parametrize("typed", [str, str.upper, lambda text: unicodedata.normalize("NFD", text)])
@pytest.mark.parametrize(
    ("category", "text"),
    [
        ("health", "Soy diabética"),
        ("health", "soy diabetica"),
        ("health", "I take sertraline every morning"),
        ("health", "me quitaron un riñón"),
        ("health", "I've got a dodgy hip"),
        ("health", "me están haciendo pruebas en cardiología"),
        ("religion", "voy a misa los domingos"),
        ("religion", "I fast during Ramadan"),
        ("politics", "siempre he votado al PSOE"),
        ("politics", "I gave money to the Harris campaign"),
        ("union", "estoy afiliada a CCOO"),
        ("union", "I'm the shop steward"),
        ("orientation", "salí del armario hace poco"),
        ("orientation", "I’m bisexual"),
        ("ethnicity", "tengo raíces quechuas"),
        ("ethnicity", "I'm of Chinese descent"),
    ],
)
def test_a_special_category_is_found_without_being_named(category, text, typed):
    assert masked(typed(text)) == f"[{category}]"


@pytest.mark.parametrize(
    "text",
    [
        "I want a course on password managers",
        "he olvidado mi contraseña",
        "la clave es practicar cada día",
        "our primary key is customer_id2",
        "I log in with Google",
        "Trabajo en el proyecto Salud",
        "desarrollo una app para pacientes con diabetes",
        "What is diabetes?",
        "I need to learn SQL UNION",
        "podemos empezar el lunes",
        "no como carne roja",
        "I'm allergic to long meetings",
        "legacy code is a pain",
        "I use Black to format my code",
        "the order number is 4111 1111 1111 1111",
        "1234 5678 9012 3456",
        "llámame al 612 345 678",
        "the session key is course_2026_spring",
        "la clave de ordenación es fecha_alta",
        "soy Cristian, del equipo de datos",
        "Cardiology is on the third floor",
        "COVID-101",
        "my vision is a team that ships daily",
        "me llamo Jesús y soy de Córdoba",
        "mi clave de curso es K8S-201",
        "I'm straight back to work after the course",
    ],
)
def test_a_look_alike_passes(text):
    assert find(text) == []


@pytest.mark.parametrize(
    "shape",
    [
        "backup {when:%Y%m%d%H%M%S}",
        "backup {when:%Y%m%d%H%M%S%f}",
        "at {when:%Y-%m-%dT%H:%M:%S.%f}Z",
        "from {when:%Y-%m-%d} {when:%Y-%m-%d}",
        "del {when:%d.%m.%Y}-{when:%d.%m.%Y}",
        "score {decimal}",
        "Note {n}: topic {n}, key note_{n:08d}",
        "memory {bits:012x}",
        "request {uuid}",
        "commit {uuid.hex}",
    ],
)
def test_ids_times_and_decimals_pass_even_when_their_check_digits_happen_to_be_right(shape):
    random = Random(0)
    for n in range(300):
        when = datetime.fromtimestamp(random.uniform(1.6e9, 1.9e9), UTC)
        numbers = {"decimal": random.uniform(2, 70), "bits": random.getrandbits(48)}
        text = shape.format(n=n, when=when, uuid=UUID(int=random.getrandbits(128)), **numbers)
        assert masked(text) == text


def test_only_the_revealing_sentence_is_masked():
    assert masked("Sé Docker. Tengo asma. Prefiero online.") == "Sé Docker. [health]. Prefiero online."


def test_a_secret_inside_a_revealing_sentence_is_still_reported():
    assert categories("I have asthma and my card is 4111111111111111") == ["health", "card"]


def test_invisible_and_wide_characters_hide_nothing():
    assert masked("ﬁne: ４１１１\u200b1111 1111 1111!") == "ﬁne: [card]!"


def test_masked_text_is_not_masked_again():
    once = masked("my password is Tulip#2291. Soy gay. Mi DNI es 12345678Z")
    assert (once, find(once)) == ("my password is [password]. [orientation]. Mi DNI es [identity]", [])


def test_overlapping_findings_are_masked_once():
    assert mask("abcdefg", [Finding("card", 2, 5), Finding("health", 1, 3)]) == "a[health]fg"


@pytest.mark.parametrize("unit", ["1 ", "12-", "password ", "i am ", "a", "sk-", "://a:", "entro al "])
def test_a_secret_is_found_at_the_end_of_a_long_awkward_text(unit):
    """Quadratic matching would take minutes here. `python -m benchmarks.sensitive` measures the growth."""
    assert "card" in categories(unit * (50_000 // len(unit)) + ". Then use 4111 1111 1111 1111")


def test_no_pattern_uses_what_early_versions_of_python_3_11_get_wrong():
    possessive_or_atomic = re.compile(r"[*+?}]\+|\(\?>")
    for name, source in data()["patterns"].items():
        assert not possessive_or_atomic.search(re.sub(r"\\.|\[(?:\\.|[^]])*]", "x", source)), name


PIECES = [
    "password",
    " is ",
    "soy gay",
    "12345678Z",
    "ﬃ",
    "İ",
    "e\u0301",
    "\u200b",
    ". ",
    '"',
    "[card]",
    "\0",
    "x1!y",
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_findings_lie_inside_the_text_in_reading_order(text):
    found = find(text)
    assert all(0 <= finding.start < finding.end <= len(text) for finding in found)
    assert [finding.start for finding in found] == sorted(finding.start for finding in found)


@pytest.mark.parametrize(
    "text",
    [
        "The password is case-sensitive",
        "My password is managed by IT",
        "the password is 12 characters long",
        "The password is auto-generated",
        "The password is correct but I can't log in",
        "Your password will expire tomorrow",
        "Enter your password to continue",
        "My password was rejected",
        "My password is working again",
        "La contraseña es alfanumérica",
        "Mi contraseña es secreta",
        "La contraseña es única para cada alumno",
        "La contraseña es opcional",
        "My star sign is Cancer",
        "My zodiac sign is Cancer.",
        "I'm a Cancer",
        "I'm a Cancer, and my sister is a Leo",
        "My horoscope is Cancer",
        "Soy cáncer",
        "Mi signo del zodiaco es Cáncer",
        "Mi signo zodiacal es cáncer",
        "My surname is Parkinson",
        "Mi apellido es Gay",
        "Mi nombre es Asma",
    ],
)
def test_a_description_of_a_password_a_star_sign_and_a_name_pass(text):
    assert find(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "The password is swordfish",
        "my password is darling",
        "my password is mohammed on Gmail",
        "mi contraseña es florida en el portal",
        "the password is correct horse battery staple",
        "the password is simple monkey",
        "the wifi password is enchanted",
        "La contraseña es helado de fresa",
        "I reset my wifi password to pineapple",
        "password changed to sunshine",
        "my password will be sunshine",
        "The password is case-sensitive: Tulip#2291",
        "The password is temporary, it is sunshine",
        "password: temporary",
        'The password is "temporary"',
        "my password is 12 monkeys",
        "My star sign is Cancer and I have cancer",
        "I'm a cancer survivor",
        "Name: Ana, diabetic",
        "Me llamo Asma y tengo asma",
        "The doctor says the lump is a sign of cancer",
    ],
)
def test_what_only_resembles_a_description_or_a_name_is_found(text):
    assert len(find(text)) == 1

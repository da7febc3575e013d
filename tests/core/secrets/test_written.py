import random
import string
import time

import pytest

from tests.core.secrets.written import LATER_LAYOUTS, LAYOUTS, TALK, filled, value_for
from tests.support import SHARED_DATA, needs_shared_data
from vaultkit.core.secrets.detect import ALLOW_MARKER, MASK, Secret, find_secrets, mask_secrets
from vaultkit.core.secrets.prose import prose_secrets

PASSWORD = "Tr7!" + "kqZ9vw2x"
KEY = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=32))


@pytest.mark.parametrize("layout", LAYOUTS + LATER_LAYOUTS)
def test_a_secret_is_found_on_its_line_and_only_it_is_masked(layout):
    value = KEY if "<K>" in layout else PASSWORD
    text = f"Before.\n{filled(layout, value)}\n\nAfter."
    assert [hit.line for hit in find_secrets(text)] == [text[: text.index(value)].count("\n") + 1]
    assert mask_secrets(text) == text.replace(value, MASK)
    assert mask_secrets(text.replace("\n", "\r\n")) == mask_secrets(text).replace("\n", "\r\n")


def test_generated_values_are_masked_whole():
    chance = random.Random(1)
    cases = [(layout, value_for(layout, chance)) for layout in LAYOUTS * 20]
    texts = {filled(layout, value): filled(layout, MASK) for layout, value in cases}
    wrong = [text for text, masked in texts.items() if mask_secrets(text) != masked]
    assert len(wrong) <= len(texts) * 0.01, wrong


@pytest.mark.parametrize("text", TALK)
def test_talk_about_passwords_passes(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        ("DB_PASSWORD=<X>", "k9(Zq'w<2;x\"y|7)"),
        ("Pwd=<X>;Uid=sa", "k9&Zq,w2x"),
        ("| Password |\n|---|\n| <X> |", r"k9\|Zq!w2x"),
        ('password: "<X>"', r"k9\"Zq!7 w2x"),
        ('host,password,port\ndb,"<X>",1', "k9,Zq!w2x"),
        ("Passwort: <X>", "Grüße2026!"),
        ("Log in with password <X> today.", "Summer2026"),
        ("API_KEY=<X> # long", KEY * 20),
        ("Passwords:\n- staging: <X>", "Summer2026"),
        ("IDENTIFIED BY '<X>'", "swordfish"),
        ("creds: admin / <X>", "hunter2"),
        ("password: <X>", "kq/Tr7!Z9vw2x"),
        ("db password: <X>.md", "kq7ZvW2x9TbR4m"),
    ],
)
def test_an_awkward_value_is_masked_whole(layout, value):
    assert mask_secrets(filled(layout, value)) == filled(layout, MASK)


def test_a_token_in_an_address_is_found_before_any_next_field():
    assert find_secrets(f"https://example.org/feed?token={KEY}&v=2") == [Secret(1, "named-secret")]


def test_a_django_key_is_masked_whole():
    chance, alphabet = random.Random(1), string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
    for prefix in ("", "django-insecure-") * 50:
        key = prefix + "".join(chance.choices(alphabet, k=50))
        assert mask_secrets(f"SECRET_KEY = '{key}'") == f"SECRET_KEY = '{MASK}'"


def test_each_row_of_a_column_is_found_unless_it_is_allowed():
    rows = [
        f"| a | {PASSWORD} |",
        f"| b | {PASSWORD} | <!-- {ALLOW_MARKER} -->",
        "| c | s3cretly |",
    ]
    text = "\n".join(["| Host | Password |", "|---|---|", *rows, "", "| d | python3 |"])
    assert find_secrets(text) == [Secret(3, "password"), Secret(5, "password")]


@pytest.mark.parametrize("head", ["Passwords:", "## Passwords"])
def test_each_item_of_a_list_is_found(head):
    text = f"{head}\n- staging: {PASSWORD}\n- prod: s3cretly\n\nBuilt with:\n- tool: python3"
    assert find_secrets(text) == [Secret(2, "password"), Secret(3, "password")]
    assert mask_secrets(text) == text.replace(PASSWORD, MASK).replace("s3cretly", MASK)


@pytest.mark.parametrize(
    "filler",
    [
        *("password ", "pw:", "key='", "密码1", "mysql -u ", "|password", "a,password\n", "pw\n"),
        *("- pw:\n", "pw:\n - a: b\n", " pw: pw:\n", "curl -u ", "creds: a1/", "pw a1.md "),
    ],
)
def test_the_time_grows_with_the_length_and_no_faster(filler):
    def seconds(repeats):
        start = time.process_time()
        list(prose_secrets(filler * repeats))
        return time.process_time() - start

    assert seconds(16_000) < 24 * max(seconds(2_000), 0.02)


@needs_shared_data
def test_no_text_in_the_real_vaults_and_memory_raises_an_alarm():
    files = [
        file
        for folder in ("vaults", "memory")
        for file in (SHARED_DATA / folder).rglob("*")
        if file.is_file()
    ]
    assert len(files) > 1200
    assert [file.name for file in files if find_secrets(file.read_bytes())] == []

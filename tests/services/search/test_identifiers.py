"""Names from code: the words inside them, their symbols, and their exact spelling."""

import pytest


def paths(vault, query):
    return [hit.path for hit in vault.search(query)]


@pytest.mark.parametrize(
    ("written", "query"),
    [
        ("getUserByEmail", "user by email"),
        ("getUserByEmail", "emails of users"),
        ("getUserByEmail", "get_user_by_email"),
        ("getUserByEmail", "getuserbyemail"),
        ("getUserByEmail", "findUserByMail"),
        ("get_user_by_email", "getUserByEmail"),
        ("get-user-by-email", "user by email"),
        ("parseHTTPHeader", "http"),
        ("base64Encode", "encode"),
        ("PostgreSQL", "postgresql"),
        ("postgresql", "PostgreSQL"),
    ],
)
def test_an_identifier_is_found_by_its_words_and_shown_as_written(make, written, query):
    line = f"Then `{written}` threw."
    (hit,) = make({"N.md": "Some words before.\n" * 40 + line}).search(query)
    assert (hit.path, hit.snippet) == ("N.md", line)


def test_an_identifier_in_a_title_counts_as_a_title(make):
    vault = make({"A.md": "It calls RetryQueue.", "RetryQueue.md": "How it works."})
    assert paths(vault, "retry queue") == ["RetryQueue.md", "A.md"]


def test_a_word_counts_for_more_than_a_piece_of_one(make):
    vault = make({"A.md": "We use GitHub.", "B.md": "We use git."})
    assert paths(vault, "git") == ["B.md", "A.md"]


LOOKALIKES = {
    "Vitamin C.md": "Vitamin C, or just C. Take C daily.",
    "C.md": "The C language.",
    "Net.md": "The net, a net force, and 7 more in this env.",
    "Get user.md": "Get the user. To get user data, get_user_id. Load index, or load the index.",
}


@pytest.mark.parametrize(
    "name",
    ["C#", "C++", ".NET", "--force", "$ENV", ".env", "#7", "@user", "get_user", "load.index"],
)
def test_the_exact_spelling_comes_first(make, name):
    others = {"Sharp.md": "About C#.", "Plus.md": "About C++."}
    others = {path: text for path, text in others.items() if name not in text}
    text = "Some other words. " * 30 + f"We moved to {name}, at last."
    vault = make(LOOKALIKES | others | {"Z.md": text})
    for query in (name, name.lower(), f"`{name}`?"):
        first, second, *_ = vault.search(query)
        assert (first.path, name in first.snippet) == ("Z.md", True)
        assert first.score > second.score


def test_a_symbol_counts_in_a_question_and_among_many_lookalikes(make):
    plain = {f"Plan {n}.md": "Plan C is slow. C C." for n in range(100)}
    vault = make(plain | {"Z.md": "C# builds are slow.", "Y.md": "C++ builds are slow."})
    assert paths(vault, "C#")[0] == paths(vault, "why is C# slow?")[0] == "Z.md"
    assert paths(vault, "why is c++ slow?")[0] == "Y.md"

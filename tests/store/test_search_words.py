"""Which queries find which texts, through the real index."""

from contextlib import closing

import pytest
import trio
from hostler import protocol as p
from hostler.history.words import Query, tokens_of
from hypothesis import given
from hypothesis import strategies as st

from tests.store.searching import Home

TEXTS = {
    "chinese": "我们明天迁移数据库，然后喂猫",  # noqa: RUF001
    "japanese": "データベースを移行するバグ",
    "korean": "데이터베이스를 옮깁니다",
    "thai": "ย้ายฐานข้อมูลพรุ่งนี้",
    "hindi": "कल डेटाबेस बदलेंगे",
    "arabic": "مَكْتَبَة كبيرة",
    "russian": "Ёлка и МИГРАЦИЯ",
    "french": "Le Cafe\u0301 de l’élève",  # noqa: RUF001
    "german": "Die Straße nach Łódź und İstanbul",
    "path": "Edit server/hostler/api/session_lists.py now",
    "code": "call getUserName() => C++ with --force",
    "mixed": "用pytest跑测试 🎉",
    "syntax": 'cats AND "dogs" NEAR(birds) col:umn -minus fish* ^caret',
    "long": "0123456789abcdef" * 4,
}
FOUND = {
    "chinese": ["猫", "我", "据", "迁移", "数据库", "迁移数据库", "明天 数据库", "「数据库」"],
    "japanese": ["データベース", "移行", "バグ", "ﾊﾞｸﾞ"],
    "korean": ["데이터베이스", "옮"],
    "thai": ["ฐานข้อมูล"],
    "hindi": ["डेटाबेस", "डेटा"],
    "arabic": ["مكتبة"],
    "russian": ["елка", "миграц"],
    "french": ["café", "CAFE", "l'eleve", "ÉLÈVE"],
    "german": ["strasse", "STRAßE", "lodz", "istanbul", "\ufeffdie\r\n\r\nnach"],
    "path": ["session_lists.py", "api/session", "lists", "/hostler/", ".py", "now edit", '"edit now"', "now?"],
    "code": ["getusername", "UserName", "name", "=>", "c++", "--force", "getUserName()"],
    "mixed": ["pytest", "测试", "pytest跑", "🎉"],
    "syntax": ["AND", '"dogs"', '"dogs', "NEAR(birds)", "col:umn", "-minus", "fish*", "^caret", "*", '"'],
    "long": ["0123456789abcdef" * 4, "01234567"],
}
NOT_FOUND = ["", " \n", "狗", "库数", "迁数据", "ハク", "cats OR 猫", "cats NOT birds", "cat*", "-cats", "tokens:cats"]
NOT_FOUND += ["hostler/session", "edit cats", "\0", "0123456789abcdef" * 3 + "f"]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    async def fill():
        return {(await home.add(p.MessageCompleted(item_id="m", text=TEXTS[name]))).session_id: name for name in TEXTS}

    with closing(Home(tmp_path_factory.mktemp("words"))) as home:
        names = trio.run(fill)
        yield lambda query: [names[match.session_id] for match in trio.run(home.search, query)]


@pytest.mark.parametrize("name", FOUND)
def test_a_query_finds_its_text_and_no_other(search, name):
    assert {query: search(query) for query in FOUND[name]} == {query: [name] for query in FOUND[name]}


def test_no_word_or_character_is_an_operator(search):
    assert {query: search(query) for query in NOT_FOUND} == {query: [] for query in NOT_FOUND}


@given(st.lists(st.text(min_size=1, max_size=8), min_size=1, max_size=3))
def test_any_words_find_a_text_that_has_them(words):
    text = " ".join(words)
    query = Query(text)
    tokens = tokens_of(f"before {text} after").split(" ")
    for token, is_prefix in query.terms:
        assert token in tokens or (is_prefix and any(one.startswith(token) for one in tokens))
        assert not any(char.isascii() and not char.isalnum() for char in token)
    assert not query.terms or query.snippet(text) is not None


def test_a_snippet_is_one_short_line_around_the_word_as_it_was_written():
    text = "inséré " + "ßßß ﬁ é\n" * 500 + "the Sérénade here " + "x " * 500
    snippet = Query("sere").snippet(text)
    assert "the Sérénade here" in snippet and "\n" not in snippet and len(snippet) <= 162
    assert snippet[0] == snippet[-1] == "…"

import pytest
from picking import ScriptedPicks

from chat_mike import Assistant
from chat_mike.answering.links import link, with_url
from modeling_mike import InputError

SITE = "https://docs.example/"


@pytest.mark.parametrize(
    ("pattern", "fields", "url"),
    [
        ("{path}", {"anchor": "care"}, "v1.2/tea%20%231.md"),
        ("{stem}.html#{anchor}", {"anchor": "café"}, "v1.2/tea%20%231.html#caf%C3%A9"),
        ("{stem}/#{anchor}", {}, "v1.2/tea%20%231/"),
        ("a#{anchor}", {"title": "Tea > What's max_heat 2.0?"}, "a#whats-max_heat-20"),
        ("a#{anchor}", {"title": "Tea > What's max_heat 2.0?", "source": "tea.rst"}, "a#what-s-max-heat-2-0"),
        ("a#{anchor}", {"title": "Tea > Care", "source": "tea.html"}, "a"),
        ("a#page={page}", {"page": 3}, "a#page=3"),
        ("a#page={page}", {"line": 3}, "a"),
        ("a#L{line}", {"line": 3}, "a#L3"),
        ("a#{place}", {"page": 3}, "a#page=3"),
        ("a#{place}", {"anchor": "care"}, "a#care"),
        ("{path}", {"url": f"{SITE}own"}, "own"),
    ],
)
def test_a_pattern_is_filled_in(pattern, fields, url):
    assert with_url({"source": "v1.2/tea #1.md", **fields}, SITE + pattern)["url"] == SITE + url


@pytest.mark.parametrize("pattern", ["docs/{path}", SITE, SITE + "{file}", SITE + "{path!r}", SITE + "{path}}"])
def test_a_wrong_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="source_url must"):
        Assistant(source_url=pattern)


def test_only_a_web_address_is_offered_as_a_link():
    assert [link({"url": url}) for url in ("javascript:alert(1)", "see the wiki", "//docs.example")] == [None] * 3
    assert link({"url": f'{SITE}a%20b "c"\n?d=1#e'}) == f"{SITE}a%20b%20%22c%22%0A?d=1#e"


def test_the_knowledge_is_linked_and_what_is_added_is_not(checkpoint, monkeypatch):
    picks = ScriptedPicks(monkeypatch)
    assistant = Assistant({"text": "Tea is hot.", "source": "tea.md"}, checkpoint, source_url=SITE + "{path}")
    assistant = assistant.extended({"text": "Bees dance.", "source": "bees.md"})
    for picks.wanted, url in [("Tea", f"{SITE}tea.md"), ("Bees", None)]:
        reply = assistant.reply([{"role": "user", "content": "Why?"}])
        assert [piece.get("url") for piece in (reply["knowledge"], *reply["sources"], *reply["citations"])] == [url] * 3

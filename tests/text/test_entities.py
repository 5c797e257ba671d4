import pyarrow as pa
import pytest

from midmod.text.entities import extract_entities, split_repost_prefix, unescape


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        (".@Ann_1, @bob's (@ANN_1) w/@cy/@di", "@ann_1 @bob @cy @di"),
        ("@name.Thanks @other.thanks @third.It is @last.", "@name @other @third @last"),
        ("@Jo-b.bsky.social. @x.bsky.social.Thanks", "@jo-b.bsky.social @x.bsky.social"),
        ("@NYTimes.com @Al.Bsky.Social", "@nytimes.com @al.bsky.social"),
        (
            "@Ann@Mastodon.Social: @b.c@kolektiva.example.",
            "@ann@mastodon.social @b.c@kolektiva.example",
        ),
        ("@ann@mas.to.It is @ann-and more", "@ann@mas.to @ann"),
        ("@ann@bob", "@ann @bob"),
        ("me@example.org é@example.org a_@example.org @ @@ @José", ""),
        ("https://medium.com/@ann medium.com/@bob", ""),
        ("こんにちは@annさん ＠Bob", "@ann @bob"),
        ("@annhttp://t.co/x @bob.http://t.co/y", "@ann @bob"),
    ],
)
def test_mentions(text, mentions):
    assert extract_entities(pa.array([text])).mentions.to_pylist() == [mentions.split()]


@pytest.mark.parametrize(
    ("text", "hashtags"),
    [
        ("#GOPShutdown, (#a_b) #1st #one#two #it's", "GOPShutdown a_b 1st one two it"),
        ("#1 #2024 &#39; &#x27; C# a#b # #_ #️⃣", ""),
        ("https://a.org/#top a.org/b#top www.a.org#top", ""),
        (
            "#Été #e\u0301te #हिन्दी 今日＃地震。 #می\u200cروم\u200f",
            "Été e\u0301te हिन्दी 地震 می\u200cروم",
        ),
        ("#jobshttp://t.co/x #win🎉 #love\ufe0f #cut…", "jobs win love cut"),
        ("https://t.co/abc地震#速報", "速報"),
    ],
)
def test_hashtags(text, hashtags):
    assert extract_entities(pa.array([text])).hashtags.to_pylist() == [hashtags.split()]


def test_links():
    links = ["http://t.co/x", "see:HTTPS://A.B", "www.a.org", "pic.twitter.com/x", "a...bit.ly/x"]
    prose = ["and/or", "a.m./p.m.", "awww.so cute", "3.5/5", "Sen.Smith/Jones", "http", "a.gov", ""]
    found = extract_entities(pa.array(links + prose)).has_url.to_pylist()
    assert found == [True] * len(links) + [False] * len(prose)


def test_a_span_never_runs_into_the_next_text():
    found = extract_entities(pa.array(["#a", "b @c", ".bsky.social http", "://x #", "d @", "e"]))
    assert found.hashtags.to_pylist() == [["a"], [], [], [], [], []]
    assert found.mentions.to_pylist() == [[], ["@c"], [], [], [], []]
    assert not any(found.has_url.to_pylist())


def test_repost_prefix():
    texts = [
        "RT @Ann: RT @bob: hi",
        "RT @a.bsky.social: x\ny",
        "RT @a:",
        "so RT @a: x",
        "RT @a x",
        None,
    ]
    handles, rest = split_repost_prefix(pa.array(texts))
    assert handles.to_pylist() == ["@ann", "@a.bsky.social", "@a", None, None, None]
    assert rest.to_pylist() == ["RT @bob: hi", "x\ny", "", *texts[3:]]


def test_unescape_undoes_three_escapes_once():
    texts = pa.array(["a &amp; b &lt;3 &gt;", "&amp;lt; &amp;amp; &quot; &#39;", None])
    assert unescape(texts).to_pylist() == ["a & b <3 >", "&lt; &amp; &quot; &#39;", None]

import json

import pytest

from midmod import Study
from tests.readers.json.examples import crawled, mastodon_account, status, v1_tweet
from tests.readers.json.reading import as_lines, read_bytes, read_records


def everything_stored(found):
    return repr([found.posts, found.accounts, found.rejected])


@pytest.mark.parametrize("visibility", ["private", "direct", "local"])
def test_private_posts_are_left_out_at_any_depth(tmp_path, visibility):
    private = status(666, "SECRET", acct="Hidden", visibility=visibility)
    found = read_records(
        tmp_path,
        [private, status(2, reblog=private), status(3, quote={"quoted_status": private})],
        status(4, reblog=status(5), visibility=visibility),
    )
    assert [post["post_id"][-1] for post in found.posts] == ["3"]
    assert found.skipped == {"private posts": 3}
    assert not any(trace in everything_stored(found) for trace in ("SECRET", "666", "idden"))


def test_no_piece_of_a_private_post_is_kept_with_a_rejected_line(tmp_path):
    line = json.dumps(status(6, 'SECRET "did" "at://SECRET', visibility="direct")).encode()
    tweet = json.dumps(v1_tweet(9)).encode()
    pieces = [line.replace(b'"uri"', b'"url"'), line.replace(b'"direct"', b"null")]
    for cut in range(1, len(line)):
        pieces += [line[:cut], line[cut:], line[:cut] + tweet, tweet[:90] + line[cut:]]
    sound = as_lines([status(1)])
    found = read_bytes(tmp_path, sound + b"".join(sound * 2 + piece + b"\n" for piece in pieces))
    assert len(found.rejected) > len(line)
    assert "SECRET" not in everything_stored(found)


def test_text_links_and_addresses(tmp_path):
    html = (
        '<p><a class="mention" href="https://far.test/@Bo">@<span>Bo</span></a> a &amp; b<br>'
        '<a href="https://home.test/tags/t">#<span>T</span></a></p><p>end'
        '<span class="quote-inline"><span>RE:</span> <a href="https://q.test/1">q</a></span></p>'
    )
    mentions = [mastodon_account("Bo@Far.test", 2)]
    found = read_records(
        tmp_path,
        status(1, html, spoiler_text="CW", mentions=mentions, tags=[{"name": "t"}]),
        status(2, '<a href="https://news.test">news.test</a>', media_attachments=[{}]),
    )
    first, second = found.posts
    assert first["text"] == "CW\n\n@Bo a & b\n#T\n\nend"
    assert (first["author_id"], first["mentions"]) == ("ann@home.test", ["bo@far.test"])
    assert [(p["has_url"], p["has_media"]) for p in (first, second)] == [
        (False, False),
        (True, True),
    ]
    assert found.profiles["ann@home.test"]["description"] == "Hi"


def test_replies_find_their_parents_however_the_posts_are_divided(tmp_path):
    bo = mastodon_account("bo@far.test", 2)
    parents = [
        status(7, uri="https://far.test/p/1", account=bo),
        status(3, uri="https://home.test/ap/users/1/statuses/3"),
    ]
    replies = [
        status(8, in_reply_to_id="7", in_reply_to_account_id="2", mentions=[bo]),
        status(9, in_reply_to_id="3", in_reply_to_account_id="1"),
    ]
    for case, files in enumerate([[replies + parents], [replies, parents]]):
        study = Study(tmp_path / str(case), jobs=1)
        for records in files:
            (tmp_path / "posts").write_bytes(as_lines(records))
            study.add(tmp_path / "posts")
        posts = study.export("posts").to_arrow().to_pylist()
        assert {
            post["post_id"]: (post["reply_to_id"], post["reply_to_author_id"], post["text"])
            for post in posts
        } == {
            parents[0]["uri"]: (None, None, "hello"),
            parents[1]["uri"]: (None, None, "hello"),
            replies[0]["uri"]: (parents[0]["uri"], "bo@far.test", "hello"),
            replies[1]["uri"]: (parents[1]["uri"], "ann@home.test", "hello"),
        }
        assert (study.info().posts, study.info().embedded_posts) == (4, 0)


def test_a_crawl_names_the_domain_and_the_lists_owner(tmp_path):
    body = [mastodon_account("Ann"), mastodon_account("bo@far.test")]
    found = read_records(tmp_path, crawled("mastodon", "followers", "cy@d.test", body, "d.test"))
    assert [(row["followee_id"], row["follower_id"]) for row in found.follows] == [
        ("cy@d.test", "ann@d.test"),
        ("cy@d.test", "bo@far.test"),
    ]

"""Where the links, mentions and hashtags of a text are.

The kernels read bytes and their cells (see ``characters``). ``end`` is the end of the text, and
``free`` the end of the span before, or the start of the text. A function that looks for the end
of something returns zero if it is not there.
"""

import string

import numpy as np

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel
from midmod.text.characters import CODE, DIGIT, JOINER, LETTER, MARK, UNSPACED, UPPER, WORD

LINK, MENTION, HASHTAG = 0, 1, 2
ROW, KIND, START, STOP = 0, 1, 2, 3

_HASH, _AT, _DOT, _SLASH, _COLON, _UNDERSCORE, _AMPERSAND, _EQUALS = b"#@./:_&="
_HTTP, _HTTPS, _WWW = (np.frombuffer(text, np.uint8) for text in (b"http://", b"https://", b"www."))
_H, _W = b"hw"
_BEFORE_LINK_SIGN = tuple(b"psw")


def _byte_set(members: str) -> Array:
    return np.array([chr(byte) in members for byte in range(256)])


_ALPHANUMERIC = string.ascii_letters + string.digits
_IN_NAME = _byte_set(_ALPHANUMERIC + "_")
_IN_LABEL = _byte_set(_ALPHANUMERIC + "-")
_IN_LONG_NAME = _byte_set(_ALPHANUMERIC + "_-.")
_IN_LINK = _byte_set(_ALPHANUMERIC + "!#$%&'()*+,-./:;=?@[]_|~")
# The last is the first byte of the full-width "＃" and "＠".
_MAY_SIGNAL_SPAN = _byte_set("#@:./\xef")

# Only its ending tells the Bluesky handle "@name.dev" from "@name.thanks", where a space is
# missing. These are the ones in common use.
_ENDINGS = """
com org net gov edu mil int info biz social team app dev xyz blog news online site tech art club
cloud page pro zone world space website wtf lol fyi gay gy games studio design media network eus
town community photo photography science press link live moe ninja rocks cafe codes computer cat
digital email ink land life one party pub run scot wales sh shop store systems wiki works bzh gal
ac ae af ag ai al am ar at au ba bd be bg bo br by bz ca cc ch cl cn co cr cu cx cy cz de dk ec ee
eg es eu fi fm fo fr ge gg gh gl gr gs gt hk hr hu id ie il im in io iq ir is it jp ke kr kz la lb
li lk lt lu lv ly ma md me mk ml mn mp ms mt mx my ng nl no np nu nz pe ph pk pl pm pr ps pt pw py
qa re ro rs ru sa se sg si sk sn so st su th tk tl tn to tr tt tv tw tz ua ug uk us uy uz vc ve vn
ws za zw
"""
_LONGEST_ENDING = 12
_KNOWN_ENDINGS = np.array(
    [sum((ord(c) & 31) << 5 * i for i, c in enumerate(ending)) for ending in _ENDINGS.split()]
)


@kernel
def find_spans(data: Array, cells: Array, offsets: Ints) -> Ints:
    """A row of ROW, KIND, START and STOP for each span, in order. "#" and "@" are included."""
    spans = np.empty((len(data) // 2 + 1, 4), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        free = at
        while at < end:
            while at < end and not _MAY_SIGNAL_SPAN[data[np.uint64(at)]]:
                at += 1
            if at == end:
                break
            code = cells[at] & CODE
            kind, start, stop = LINK, at, 0
            if code not in (_HASH, _AT):
                if code != _SLASH and data[at - 1] | 32 not in _BEFORE_LINK_SIGN:
                    at += 1
                    continue
                start = _link_start(data, cells, at, free, end)
                stop = _link_end(data, cells, at, end) if start >= 0 else 0
            elif at == free or not _is_glued(cells[at - 1], code):
                # A full-width sign has three bytes.
                body = at + (1 if data[at] < 128 else 3)
                if code == _HASH:
                    kind, stop = HASHTAG, _hashtag_end(data, cells, body, end)
                else:
                    kind, stop = MENTION, _handle_end(data, cells, body, end)
            if stop:
                spans[count, ROW], spans[count, KIND] = row, kind
                spans[count, START], spans[count, STOP] = start, stop
                count += 1
                free = stop
            at = max(at + 1, stop)
    return spans[:count]


@inline
def _is_glued(before: int, sign: int) -> bool:
    """As in "me@example.org", "C#" and "&#39;"."""
    if before & WORD:
        return not before & UNSPACED
    return before & CODE == (_AMPERSAND if sign == _HASH else _UNDERSCORE)


@kernel
def _spells(data: Array, at: int, end: int, word: Array) -> bool:
    matched = 0
    while matched < len(word) and at + matched < end and data[at + matched] | 32 == word[matched]:
        matched += 1
    return matched == len(word)


@kernel
def _has_scheme(data: Array, at: int, end: int) -> bool:
    return _spells(data, at, end, _HTTP) or _spells(data, at, end, _HTTPS)


@kernel
def _link_start(data: Array, cells: Array, at: int, free: int, end: int) -> int:
    """The start of the link whose "://", "www." or "example.org/" has its sign here, else -1."""
    if data[at] == _COLON:
        for start in range(max(free, at - 5), at - 3):
            if _has_scheme(data, start, end):
                return start
    elif data[at] == _DOT:
        start = at - 3
        if start >= free and data[start] | 32 == _W and _spells(data, start, end, _WWW):
            stands_alone = start == free or not _IN_NAME[data[start - 1]]
            if stands_alone and at + 1 < end and _IN_NAME[data[at + 1]]:
                return start
    elif data[at] == _SLASH:
        start = at
        while start > free and (
            _IN_LABEL[data[start - 1]] or (data[start - 1] == _DOT and _IN_LABEL[data[start]])
        ):
            start -= 1
        if data[start] == _DOT:
            start += 1
        if start < at and _domain_end(data, cells, start, at, np.False_) == at:
            return start
    return -1


@kernel
def _link_end(data: Array, cells: Array, at: int, end: int) -> int:
    while at < end and _IN_LINK[data[np.uint64(at)]]:
        at += 1
    while at < end and (_IN_LINK[data[at]] or cells[at] & WORD):
        # Japanese and Chinese prose resumes straight after a link.
        resumes = cells[at] & UNSPACED and not cells[at - 1] & UNSPACED
        if resumes and data[at - 1] not in (_SLASH, _EQUALS, _HASH):
            break
        at += 1
    return at


@kernel
def _hashtag_end(data: Array, cells: Array, at: int, end: int) -> int:
    if at >= end or cells[at] & (MARK | JOINER):
        return 0
    stop = seen = 0
    while at < end and (cells[at] & (WORD | JOINER) or data[at] == _UNDERSCORE):
        if data[at] | 32 == _H and _has_scheme(data, at, end):
            break
        seen |= cells[at]
        at += 1
        if not cells[at - 1] & JOINER:
            stop = at
    return stop if seen & LETTER else 0


@kernel
def _handle_end(data: Array, cells: Array, start: int, end: int) -> int:
    name_end = start
    while name_end < end and _IN_NAME[data[name_end]]:
        if data[name_end] | 32 == _H and _has_scheme(data, name_end, end):
            return name_end if name_end > start else 0
        name_end += 1
    if name_end == start or (name_end < end and cells[name_end] & (WORD | UNSPACED) == LETTER):
        return 0
    at = name_end
    while at < end and _IN_LONG_NAME[data[at]]:
        at += 1
    if at < end and data[at] == _AT and _IN_NAME[data[at - 1]]:
        name_end = max(name_end, _domain_end(data, cells, at + 1, end, np.True_))
    if at > name_end:
        name_end = max(name_end, _domain_end(data, cells, start, end, np.False_))
    return name_end


@kernel
def _domain_end(data: Array, cells: Array, start: int, end: int, any_ending: np.bool_) -> int:
    """The end of the longest domain name that begins at ``start``.

    A capital after a dot may open a sentence, so such an ending must be a known one, and unless
    a domain is expected (``any_ending``) it must follow another dot, as in "Name.Bsky.Social".
    """
    stop = dots = 0
    at = start
    while at < end and _IN_LABEL[data[at]]:
        label = at
        ending = seen = 0
        while at < end and _IN_LABEL[data[at]]:
            ending |= (data[at] & 31) << 5 * min(at - label, _LONGEST_ENDING)
            seen |= cells[at]
            at += 1
        if dots and at - label > 1 and not seen & DIGIT:
            known = False
            for candidate in _KNOWN_ENDINGS:
                known |= candidate == ending
            if not seen & UPPER:
                stop = at if known or any_ending else stop
            elif known and (any_ending or dots > 1) and (not stop or at - label > 3):
                stop = at
        if at == end or data[at] != _DOT:
            break
        dots += 1
        at += 1
    return stop

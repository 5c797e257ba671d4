import pickle
import random
import re

import pyarrow as pa
import pytest

from midmod.errors import InputError
from midmod.text.keywords import Keywords

# A keyword, texts that have it, and texts that do not.
CASES = [
    (
        "jobs",
        "JOBS!|#jobs|#4jobs|#MoreJobsNow|#more_jobs|jobs-bill|_jobs_|@Jobs|求人jobsです",
        "job|jobsite|#morejobs|@SteveJobs|@jobs_now|@a.jobs.com|http://a.b/jobs|a.org/jobs",
    ),
    (
        "shutdown",
        "#GOPShutdown|#gopshutdowns|shut\u00addown|𝐒𝐡𝐮𝐭𝐝𝐨𝐰𝐧|shutdown™",
        "shutdowns|shut down|#shut #down|@gopshutdown",
    ),
    ("gop", "#GOPShutdown|#TheGOP|#GOP2016", "#gopher|#Gopher|#BigOpening"),
    ("women", "women's|women’s", "#womens|womenfolk"),
    ("won", "we won|'won'", "won't|won’t"),
    ("won’t", "won't|#WeWont", "wont"),
    ("CAFÉ", "cafe|Café|cafe\u0301!|#LeCaféNoir", "cafés"),
    ("strasse", "Straße|STRASSE", "strase"),
    ("istanbul", "İSTANBUL|ıstanbul", "istanbullu"),
    ("совет", "#ООНСовет", "#советы"),
    ("οδός", "ΟΔΟΣ", "οδό"),
    (
        "climate change",
        "Climate \n\u00a0change|climate-change|#climate #change|#noclimatechange|#climate_change",
        "climatechange|climate. Change|climate changes|climate http://a.b change",
    ),
    ("tax cut", "#TaxCut|#taxcuts", "tax cuts"),
    ("no war", "#NoWar|#SayNoWarNow|#nowar", "#snowar|#nowarm"),
    ("covid-19", "COVID-19|covid 19|#Covid19", "covid-190|covid"),
    ("vax*", "vax|Vaxxed|#AntiVaxxers|anti-vaxxer", "antivax|#antivax"),
    ("vaccin*", "vaccines|#getvaccinated", "unvaccinated"),
    ("地震", "大地震です|#東北地震速報", "地 震|https://a.org/地震"),
    ("か", "かき", "が|か\u3099"),
    ("ガス", "ｶﾞｽ代|カ\u3099ス", "カス"),
    ("น้ำท่วม", "ข่าวน้ำท่วมวันนี้", "น้ำ"),
    ("백신", "백신을 맞다", "백시"),
    ("कम", "बहुत कम है", "काम|कमी"),
    ("كتب", "كَتَبَ", "مكتب"),
    ("#jobs", "#Jobs.|＃jobs|#a#jobs#b", "jobs|#MoreJobs|#JobsNow|#jobs_now|@jobs"),
    ("#job*", "#jobsnow", "jobs|#MoreJobs"),
    ("@NASA", "hi @nasa.|.@NASA's", "nasa|#nasa|@nasa_mars|@nasa.gov|a@nasa.gov"),
    ("@a.bsky.social", "@A.bsky.social!", "@a|@b.a.bsky.social"),
    ("c++", "C++ rocks|(c++)", "c|ccc|#C|abc++"),
    ("a.b", "a.b", "axb"),
    ("AT&T", "at&t|#ATT", "att"),
    ("$TSLA", "buy $tsla", "tsla"),
    ("❤️", "I❤you|❤️", "💙"),
    ("👍", "👍🏽", "👎"),
    ("🇺🇸", "🇫🇷🇺🇸|a🇺🇸🇺🇸", "🇦🇺🇸🇪"),
    (' "sea level" ', "sea level", "sea"),
]


@pytest.mark.parametrize(("keyword", "having", "lacking"), CASES, ids=range(len(CASES)))
def test_what_a_keyword_matches(keyword, having, lacking):
    texts = f"{having}|{lacking}".split("|")
    matches = Keywords([keyword]).match(pa.array(texts))
    assert [text for text, found in zip(texts, matches, strict=True) if found] == having.split("|")


def test_many_overlapping_keywords_agree_with_a_regular_expression():
    rng = random.Random(3)

    def phrase(words):
        return " ".join("".join(rng.choices("abc", k=rng.randint(1, 5))) for _ in range(words))

    words = [phrase(rng.randint(2, 3)) + rng.choice(["", "", "*"]) for _ in range(200)]
    texts = [phrase(rng.randrange(6)) for _ in range(2_000)]
    pattern = re.compile(rf"\b({'|'.join(words).replace('*', '[abc]*')})\b")
    expected = [bool(pattern.search(text)) for text in texts]
    assert 100 < sum(expected) < 1_900
    assert Keywords(words).match(pa.array(texts)).tolist() == expected


def test_forms_count_each_matching_post_once_and_survive_pickling():
    keywords = Keywords(
        ["shutdown", "vax*", "sea level", "@ann", "café", "地震"], exclude=["engine"]
    )
    texts = [
        "shutdown, shutdown #GOPShutdown",
        "#GOPShutdown shutdown.",
        "engine shutdown",
        "Vaxxed at sea\n level, @Ann",
        "(＃Café) café 大地震だ",
        None,
    ]
    keywords = pickle.loads(pickle.dumps(keywords))
    assert keywords.match(pa.array(texts)).tolist() == [True, True, False, True, True, False]
    once = dict.fromkeys(["Vaxxed", "sea level", "@Ann", "＃Café", "café", "地震"], 1)
    assert keywords.matched_forms(pa.array(texts)) == {"shutdown": 2, "#GOPShutdown": 2, **once}


@pytest.mark.parametrize(
    "keyword",
    ["", " ", "*", "#", "@", "...", "\u0301", "*vax", "a*b", "https://a.org", "\udcff", 5],
)
def test_meaningless_keywords_are_refused(keyword):
    with pytest.raises(InputError, match="the keyword"):
        Keywords(["fine", keyword])
    with pytest.raises(InputError, match="the keyword"):
        Keywords(["fine"], exclude=[keyword])


def test_a_topic_needs_a_keyword():
    with pytest.raises(InputError, match="at least one"):
        Keywords([])

"""The words from which names and posts are put together."""


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


FIRST_NAMES = _phrases(
    """amber, ashen, brisk, cedar, cobalt, copper, coral, dapper, dusky, early, fern, flint, foggy,
    ginger, hazel, indigo, ivory, jade, lilac, linen, lunar, maple, marble, mellow, misty, mossy,
    nimble, north, ochre, olive, pebble, plum, quiet, russet, rustic, sable, sandy, silver, slate,
    tawny, tidal, umber, velvet, willow"""
)
LAST_NAMES = _phrases(
    """badger, beaver, bison, crane, cricket, curlew, dingo, egret, falcon, ferret, finch, gecko,
    heron, ibis, jackdaw, kestrel, koala, lemur, linnet, llama, lynx, magpie, marmot, marten, moth,
    newt, ocelot, osprey, otter, panda, pelican, plover, puffin, quail, raven, robin, stoat, tapir,
    toucan, vole, walrus, wombat, wren, yak"""
)

# What each community talks about when it is on no topic.
THEMES = (
    _phrases("garden, compost, orchard, seedling, greenhouse, allotment, tomato, beehive"),
    _phrases("football, marathon, cycling, tennis, league, stadium, rowing, playoff"),
    _phrases("software, database, compiler, laptop, robotics, keyboard, browser, server"),
    _phrases("concert, album, guitar, choir, vinyl, orchestra, jazz, piano"),
    _phrases("bakery, recipe, noodle, sourdough, picnic, kitchen, curry, pastry"),
    _phrases("tram, bridge, council, housing, railway, harbour, library, museum"),
    _phrases("telescope, comet, fossil, geology, satellite, physics, glacier, eclipse"),
    _phrases("novel, poetry, cinema, theatre, gallery, sculpture, comic, memoir"),
)

OPENINGS = _phrases(
    """The, The new, This week's, Today's, Our, That, The latest, The local, I think the,
    Honestly the, It seems the, Apparently the, For the record the, They say the, Update: the,
    Just in: the, So the, Turns out the, My take: the, Yesterday's, Reminder: the"""
)
NOUNS = _phrases(
    """report, plan, story, update, guide, debate, survey, meeting, coverage, briefing, thread,
    project, schedule, review, podcast, notice, interview, programme, article, map, proposal"""
)
VERDICTS = _phrases(
    """is wonderful, looks great, is REALLY good, made me happy, gives me hope, is a big success,
    is very helpful, is not bad at all, was excellent, deserves praise, is brilliant :),
    started badly but ended beautifully,
    is terrible, looks awful, is a DISASTER, made me angry, worries me, is a sad failure,
    is not good, is extremely disappointing, was a mess, is useless :(,
    sounded nice but was horrible,
    is out, starts on Monday, has moved, is online, runs until Friday, comes in three parts,
    was posted, is on page four, continues, has a second half, is due at noon, covers the basics"""
)
ENDINGS = (
    *("." * 5),
    *("!", "!!", "...", " today.", " again.", " this time.", " so far.", " for now."),
    *(", I hear.", ". Thoughts?", ". More soon.", ". Details below.", ". Pass it on."),
    *(", as expected.", ". Who else saw it?", " \N{EYES}", " \N{THINKING FACE}"),
)
TAG_ENDINGS = ("", "News", "Watch", "Talk")
ROLES = _phrases(
    """Writes about, Curious about, Mostly here for, Reporting on, Teaching, Studying,
    Weekend notes on, Opinions on"""
)

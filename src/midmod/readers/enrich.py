"""What is worked out from a post's text once, at import."""

import pyarrow as pa
import pyarrow.compute as pc

from midmod.store.schema import conform


def enrich(posts: pa.Table) -> pa.Table:
    """Score sentiment, and take from the text the entities that the reader left null."""
    posts = conform("posts", posts)
    if posts["text"].null_count == posts.num_rows:
        return posts
    from midmod.text.entities import extract_entities
    from midmod.text.sentiment import compound_scores

    texts = posts["text"].combine_chunks()
    found = {"sentiment": compound_scores(texts)}
    if missing := [name for name in ("mentions", "hashtags", "has_url") if posts[name].null_count]:
        entities = extract_entities(texts)
        found |= {name: getattr(entities, name) for name in missing}
    for name, values in found.items():
        field = posts.schema.field(name)
        values = pa.array(values).cast(field.type)
        if texts.null_count:
            values = pc.if_else(texts.is_valid(), values, None)
        if posts[name].null_count < posts.num_rows:
            values = pc.coalesce(posts[name], values)
        posts = posts.set_column(posts.schema.get_field_index(name), field, values)
    return posts

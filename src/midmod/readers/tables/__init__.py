"""Tables of posts, follows, profiles, likes and observed spans, in any common container."""

from midmod.readers.tables.planning import check_columns_used, plan_table, read_table

__all__ = ["check_columns_used", "plan_table", "read_table"]

"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that already starts with apostrophes gets one more, so that removing one restores it.
_FORMULA_START = r"'*\s*[-=+@\t\r]"


def guard(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^{_FORMULA_START}", r"'\0", max_replacements=1)


def unguard(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^'({_FORMULA_START})", r"\1", max_replacements=1)

import ast
from pathlib import Path

import midmod

LAYERS = (
    "version errors runtime store text readers crawl corpus features models cascade charts "
    "analysis report synthetic study cli __init__ __main__"
)


def test_a_folder_imports_only_from_those_before_it():
    package, order = Path(midmod.__file__).parent, LAYERS.split()
    backwards = []
    for path in package.rglob("*.py"):
        own = order.index(path.relative_to(package).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("midmod"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                backwards += [(path.name, name) for name in names if order.index(name) > own]
    assert backwards == []

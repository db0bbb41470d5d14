"""No circle of imports joins the package's files, not even through an import inside a function."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest


def statements(node):
    """All but those that only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from statements(child)


def import_order(package):
    files = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package.rglob("*.py")
    }
    imported = {name: set() for name in files}
    for name, path in files.items():
        for node in statements(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported[name].update(each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                inner = [f"{node.module}.{each.name}" for each in node.names]
                imported[name].update(each if each in files else node.module for each in inner)
    return list(TopologicalSorter({name: names & files.keys() for name, names in imported.items()}).static_order())


def test_the_files_can_be_read_in_order():
    order = import_order(Path(__file__).parents[1] / "textfs")
    assert order.index("textfs.settings") < order.index("textfs.cli.app")


def test_a_circle_through_a_function_is_found(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/a.py").write_text("from toy import b", encoding="utf-8")
    (tmp_path / "toy/b.py").write_text("def late():\n    from toy.a import name", encoding="utf-8")
    with pytest.raises(CycleError):
        import_order(tmp_path / "toy")

"""Imports point one way, as docs/contributing.md says."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "common_mike": [],
    "modeling_mike": [],
    "dataset_scripts": [],
    "training_mike": ["modeling_mike", "dataset_scripts"],
    "chat_mike": ["modeling_mike"],
    "chat_mike.documents": [],
    "chat_mike.retrieval": ["modeling_mike", "chat_mike.documents"],
    "chat_mike.answering": ["modeling_mike", "chat_mike.documents", "chat_mike.retrieval"],
    "chat_mike.writing": ["modeling_mike"],
}
TEACHING = ("chat_mike.checking.teaching", "training_mike")  # the one way from chat to training
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in MAY_IMPORT
    for file in (ROOT / package).rglob("*.py")
}


def imported_by(module):
    """Our own modules only, even those imported inside a function or for types alone."""
    tree, names = ast.parse(MODULES[module].read_bytes()), set()
    package = ".".join(MODULES[module].parent.relative_to(ROOT).parts)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names |= {name if (name := f"{base}.{alias.name}") in MODULES else base for alias in node.names}
    return names & MODULES.keys()


def is_within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_what_it_may(package):
    imports = [(module, name) for module in MODULES if is_within(module, [package]) for name in imported_by(module)]
    assert imports
    imports = [(module, name) for module, name in imports if (module, name.partition(".")[0]) != TEACHING]
    allowed = [package, *MAY_IMPORT[package], *([] if package == "modeling_mike" else ["common_mike"])]
    assert [(module, name) for module, name in imports if not is_within(name, allowed)] == []


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter({module: imported_by(module) for module in MODULES}).prepare()

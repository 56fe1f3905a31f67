"""A researcher's own selector or generator, in a file of their own."""

import hashlib
import inspect
import sys
from collections.abc import Iterable
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

from modeling_mike import GENERATORS, SELECTORS, InputError


def import_files(files: Iterable[str]) -> None:
    """Run each file once, as the module of its name. An error in its code keeps its traceback."""
    for path in map(Path, files):
        spec = spec_from_file_location(path.stem, path.absolute())
        if not (path.is_file() and path.stem.isidentifier() and spec and spec.loader):
            raise InputError(f"--imports {path}: expected a Python file with a module's name, such as my_selector.py.")
        namesake = find_spec(path.stem)
        if namesake and not (namesake.has_location and path.samefile(str(namesake.origin))):
            raise InputError(f"--imports {path}: another module is already called {path.stem}. Rename the file.")
        if path.stem not in sys.modules:
            sys.modules[path.stem] = module = module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del sys.modules[path.stem]
                raise


def own_code(selector: str, generator: str) -> dict[str, str]:
    """Digest each of the user's files that defines one of these parts, since a run's results depend on it."""
    parts = {selector: SELECTORS.get(selector), generator: GENERATORS.get(generator)}
    return {
        f"the code of {name}": hashlib.sha256(Path(inspect.getfile(part)).read_bytes()).hexdigest()[:16]
        for name, part in parts.items()
        if part and not part.__module__.startswith("modeling_mike.")
    }

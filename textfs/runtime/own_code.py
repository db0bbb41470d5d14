"""The user's own code: finding it by name, and sending it to workers that do not have it."""

import importlib
import inspect
import io
import site
import sys
import sysconfig
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from textfs.errors import SettingsError

_PACKAGE = str(Path(__file__).parents[1])


def imported(name: str) -> Any:
    """What `module:attribute` names. The module may be in the current folder, as for `python -m`."""
    module, _, attribute = name.rpartition(":")
    here = str(Path.cwd())
    if here not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    # Python takes a file of the same size and second for unchanged, and would run the bytecode from before an edit.
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return attrgetter(attribute)(importlib.import_module(module.removesuffix(".py")))
    except Exception as error:
        raise SettingsError(
            f"Cannot import {name} ({type(error).__name__}: {error}): "
            "write MODULE:NAME, for a file MODULE.py in the current folder or an installed package."
        ) from error
    finally:
        sys.dont_write_bytecode = writes


def _is_local(module: ModuleType | None) -> bool:
    file = Path(getattr(module, "__file__", None) or "").resolve()
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"), _PACKAGE]
    return file.suffix == ".py" and not any(file.is_relative_to(Path(folder).resolve()) for folder in installed)


def packed(value: Any) -> bytes:
    """A pickle that holds the code of every module that is not installed, and not just its name."""
    registered: list[ModuleType] = []

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if inspect.ismodule(part) or inspect.isclass(part) or inspect.isfunction(part):
                module = sys.modules.get(part.__name__ if inspect.ismodule(part) else part.__module__)
                if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value() and _is_local(module):
                    cloudpickle.register_pickle_by_value(module)
                    registered.append(module)
            return super().reducer_override(part)

    buffer = io.BytesIO()
    try:
        Packer(buffer).dump(value)
    except Exception as error:
        raise SettingsError(f"Your selector cannot be sent to workers ({error}): use --jobs 1.") from error
    finally:
        for module in registered:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()

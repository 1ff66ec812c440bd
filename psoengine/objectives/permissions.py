"""Which of the user's code a study may reach."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import Any

from psoengine.errors import InputError
from psoengine.objectives.base import Permissions


def allows(modules: Iterable[str], module_name: str) -> bool:
    """A package allows its submodules, except those such as `__main__`, which run when they are imported."""
    return any(
        module_name == allowed or (module_name.startswith(f"{allowed}.") and ".__" not in module_name)
        for allowed in modules
    )


def load_allowed(path: str, permissions: Permissions) -> Callable[..., Any]:
    """Import `module:name` or `module.name`, if it is a callable *defined in* an allowed module.

    What a module merely imports does not count: `train:os.system` is refused though `train` is allowed.
    """
    module_name, _, name = path.partition(":") if ":" in path else path.rpartition(".")
    if not module_name or not allows(permissions.modules, module_name):
        raise InputError(f"{path} is not allowed: start the worker with --allow {module_name or path}")
    try:
        found: Any = import_module(module_name)
    except (Exception, SystemExit) as error:
        raise InputError(_import_failure(module_name, error)) from error
    for part in name.split("."):
        if part.startswith("__") or not hasattr(found, part):
            raise InputError(f"the module {module_name} has no {name!r}")
        found = getattr(found, part)
    if not callable(found):
        raise InputError(f"{path} is a {type(found).__name__}, which cannot be called")
    home = getattr(found.func if isinstance(found, partial) else found, "__module__", None)
    if not isinstance(home, str) or not allows(permissions.modules, home):
        raise InputError(
            f"{path} is not allowed: it is defined in {home or 'Python'}, not in an allowed module"
        )
    function: Callable[..., Any] = found
    return function


def _import_failure(module_name: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
        return f"there is no module {module_name}: install it on the worker, or put it in the worker's folder"
    if isinstance(error, SystemExit):
        return f"{module_name} exits when it is imported: put its script under `if __name__ == '__main__':`"
    return f"importing {module_name} failed: {type(error).__name__}: {error}"

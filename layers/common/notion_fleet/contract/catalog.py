"""Every worker there is. A function imports its own worker alone, never this."""

from importlib import import_module
from pkgutil import iter_modules

from notion_fleet import wiring
from notion_fleet.contract.worker import Worker

_FOUND = (
    getattr(import_module(f"{package.__name__}.{module.name}"), module.name)
    for package in wiring.parts("workers")
    for module in iter_modules(package.__path__)
)
WORKERS: dict[str, Worker] = {worker.name: worker for worker in _FOUND}

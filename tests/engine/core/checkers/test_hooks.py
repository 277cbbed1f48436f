"""A checker's handlers are found by name, and a mistake in one is an error and not a silent checker."""

from types import ModuleType

import pytest

from simtdbg.engine.core.checkers import hooks
from simtdbg.engine.core.state.records import Warp, Worker


def checker(**handlers):
    module = ModuleType("checker")
    vars(module).update(handlers)
    return module


def on_exit(m: Worker, warp: Warp, mask: int) -> None:
    pass


def with_swapped_parameters(m: Worker, mask: int, warp: Warp) -> None:
    pass


def test_handlers_are_listed_under_their_hooks():
    found = hooks.find_handlers((checker(on_exit=on_exit, helper=on_exit), checker(on_exit=on_exit)))
    assert {name: each for name, each in found.items() if each} == {"on_exit": (on_exit, on_exit)}


@pytest.mark.parametrize("handlers", [{"on_exits": on_exit}, {"on_exit": with_swapped_parameters}])
def test_a_handler_that_matches_no_hook_is_refused(handlers):
    with pytest.raises(TypeError, match="matches no hook"):
        hooks.find_handlers((checker(**handlers),))


def test_every_hook_has_a_handler():
    assert [name for name, handlers in hooks.HANDLERS.items() if not handlers] == []

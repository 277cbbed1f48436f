"""Exceptions, and casts that use the same type information."""

import pytest

from simtdbg.base.errors import UnsupportedError
from simtdbg.ir import code
from tests.frontends.cuda.compiling import compiled
from tests.support import run_source


def test_a_placement_delete_is_refused_only_when_it_is_due():
    text = """
        struct A {
            A(int n) { if (n) throw n; }
            void *operator new(size_t size, int) { return malloc(size); }
            void operator delete(void *block, int) { free(block); }
        };
        int main(int count, char **) { try { new (0) A(count - 1); puts("made"); } catch (int) {} }
    """
    assert run_source(text).stdout == "made\n"
    with pytest.raises(UnsupportedError, match="placement"):
        run_source(text, args=["throw"])


def test_a_base_that_an_object_has_twice_is_refused():
    text = """
        struct A { int n; }; struct B : A {}; struct C : A {}; struct D : B, C {};
        int main() { try { throw D(); } catch (A &) {} }
    """
    with pytest.raises(UnsupportedError, match="twice"):
        run_source(text)


def test_an_exception_stops_at_noexcept():
    text = 'void f() noexcept { throw 1; } int main() { try { f(); } catch (int) { puts("caught"); } }'
    run = run_source(text, may_fault=True)
    assert (run.stdout, run.stderr) == ("", "terminate called after throwing an instance of 'int'\n")


def test_a_program_that_never_catches_pays_nothing():
    def branches(rest):
        text = "struct A { ~A() {} }; void f(); void g() { A a; f(); } void f() { throw 1; }" + rest
        (g,) = [one for one in code.reachable(compiled(text).entry()) if one.name == "g"]
        return sum(isinstance(one, code.Branch) for one in g.instructions())

    assert branches("int main() { g(); }") == 0
    assert branches("int main() { try { g(); } catch (int) {} }") == 1


@pytest.mark.parametrize("handler", ["", "try {} catch (int) {}"])
def test_an_uncaught_exception_aborts(handler):
    text = f'#include <stdexcept>\nint main() {{ {handler} throw std::runtime_error("why"); }}'
    run = run_source(text, may_fault=True)
    assert "instance of 'std::runtime_error'\n  what():  why\n" in run.stderr
    assert run.status == 134 or run.faults

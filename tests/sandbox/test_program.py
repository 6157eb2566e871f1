"""What is hidden from a program, and how it finds that."""

from letterproof.model.assignment import Limits
from letterproof.model.files import File
from letterproof.sandbox.program import Program


def test_hidden_files_come_first_on_a_search_path_and_stay_out_of_the_working_folder():
    program = Program(("a",), Limits(), hidden={"preload.so": File(b"")}).finding(
        "PATH", "tool", File(b"x")
    )
    assert program.variables("/t", {"PATH": "/bin"}) == {
        "PATH": "/t/.letterproof:/bin",
        "LD_PRELOAD": "/t/.letterproof/preload.so",
    }
    assert set(program.temporary_files) == {".letterproof/tool", ".letterproof/preload.so"}
    assert program.files == {}


def test_its_own_variable_replaces_the_inherited_one():
    program = Program(("a",), Limits()).finding("PATH", "tool", File(b""))
    variables = program.with_variables({"PATH": "/own"}).variables("/t", {"PATH": "/bin"})
    assert variables == {"PATH": "/t/.letterproof:/own"}

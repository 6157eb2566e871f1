"""The plain facts of C and C++."""

from letterproof.languages.facts import Facts, Trial

C_SUFFIXES = (".c",)
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
_HEADERS = (".h", ".hh", ".hpp")
_C_TRIAL = '#include <stdio.h>\nint main(void) { printf("?"); getchar(); return 0; }\n'
_CPP_TRIAL = '#include <iostream>\nint main() { std::cout << "?"; std::cin.get(); }\n'

FACTS = Facts(
    name="c",
    titles=("C", "C++"),
    rank=10,
    suffixes=C_SUFFIXES + CPP_SUFFIXES,
    trials=(
        Trial("main.c", _C_TRIAL, "gcc", C_SUFFIXES),
        Trial("main.cpp", _CPP_TRIAL, "g++", CPP_SUFFIXES),
    ),
    packages={
        "gcc": "gcc",
        "cc": "gcc",
        "g++": "g++",
        "c++": "g++",
        "clang": "clang",
        "clang++": "clang",
    },
    compilers=("gcc", "g++", "cc", "c++", "clang", "clang++"),
    headers=_HEADERS,
    found_by_name=_HEADERS,
)

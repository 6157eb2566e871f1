"""From a symbol back to the name that a programmer wrote."""

import re

# What glibc's headers turn a call into. Nothing more general: _exit is not exit.
_RENAMED = {"_setjmp": "setjmp", "__sigsetjmp": "sigsetjmp", "__assert_fail": "assert"}
_DECORATED = re.compile(r"(?:__isoc\d\d_|__xpg_|__sysv_|_IO_)(\w+)|__(\w+?)(?:_chk|_2)")
# A function of the top level or of std, the latter perhaps in an inline namespace such as __cxx11.
_MANGLED = re.compile(r"_Z(St|NSt(?:7__cxx11|3_V2|3__1)|)([1-9]\d{0,2})(.*)")


def written_names(symbol: str) -> set[str]:
    """Without `std::`. Empty for a member function, or one in another namespace."""
    if mangled := _MANGLED.fullmatch(symbol):
        scope, length, rest = mangled[1], int(mangled[2]), mangled[3]
        is_class = scope.startswith("N") and _is_class(rest[:length], rest[length:])
        return set() if is_class else {rest[:length]}
    name = _RENAMED.get(symbol, symbol)
    if decorated := _DECORATED.fullmatch(name):
        name = decorated[1] or decorated[2]
    return {symbol, name, re.sub(r"64(_r)?$", r"\1", name)}


def _is_class(name: str, after: str) -> bool:
    return name == "list" or name.startswith("basic_") or not after.startswith(("E", "I", "B"))


def is_standard_cpp(symbol: str) -> bool:
    return symbol.startswith(("_ZSt", "_ZNSt"))

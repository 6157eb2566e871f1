"""The plain facts of C and C++."""

from letterproof.languages.c.build_advice import BUILD_ADVICE
from letterproof.languages.facts import Facts, Reads, Signs, Trial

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
    signs=Signs(
        seed=r"\b(s?rand(om|_r)?|[dlms]rand48|arc4random\w*|getrandom|getentropy)\s*\(|<random>"
        r"|\b(random_(device|shuffle)|mt19937\w*|default_random_engine)\b",
        clock=r"\b(time|gettimeofday|clock_gettime|timespec_get)\s*\(|\bsystem_clock::now\b",
        sleep=r"\b((u|nano|clock_nano|thrd_)?sleep|sleep_for|sleep_until|napms)\s*\(|\"sleep \d"
        r"|\bwhile\s*\(+\s*(clock|time)\s*\(",
        seeding=r"(\bsrand\w*|\bseed|\bmt19937\w*|_engine|\bminstd_rand0?)\b[^;]{0,200};",
    ),
    signs_when_built=Signs(
        seed=r"\0(s?rand(om|_r)?|[dlms]rand48|arc4random\w*|getrandom)\0|random_device|_engineI",
        clock=r"\0(localtime|gmtime|ctime)(_r)?\0",
        sleep=r"\0(u|nano|clock_nano|thrd_)?sleep\0|\0napms\0|\0sleep \d",
    ),
    reads=Reads(
        skip=r"\bcin\s*\.\s*ignore\b|\bcin\s*>>\s*(std::)?ws\b|\bgetline\s*\([^,\n]{0,40}\bws\b"
        r'|\bscanf\s*\(\s*"[^"\n]{0,60}%\*c"|getchar\s*\(\s*\)\s*\)?\s*[!=]='
        r"|(?<=[;{}])\s{0,80}(getchar|(std::)?cin\.get)\s*\(\s*\)",
        rest=r'\b(fgets|getline)\s*\([^;\n]{0,100}\b(stdin|cin)\b|\bscanf\s*\(\s*"%\d*[c\[]'
        r"|\b(gets|getchar|cin\s*\.\s*get(line)?)\s*\(",
        word=r"\bscanf\s*\(|\bcin\s*>>",
    ),
    failed_starts=(r"\A\S+: (error while loading shared libraries: .*)",),
    compilers=("gcc", "g++", "cc", "c++", "clang", "clang++"),
    headers=_HEADERS,
    has_dotted_names=False,
    build_advice=BUILD_ADVICE,
    found_by_name=_HEADERS,
)

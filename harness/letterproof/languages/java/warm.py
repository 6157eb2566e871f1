"""JVMs that run our own Java code: the agent, a JVM for many cases, and a javac for many builds."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from letterproof.languages import reached
from letterproof.languages.determinism import compiled_hook, sources_in
from letterproof.languages.java.class_files import PUBLIC, STATIC, classes_made
from letterproof.languages.language import zip_behind
from letterproof.languages.preparing import plain_program, succeeded
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB, File
from letterproof.model.text import encode
from letterproof.model.transcript import Recording
from letterproof.sandbox.host import Host, NeedsColdStart, play_on_pipes
from letterproof.sandbox.program import HIDDEN, Program, WarmStart


def with_agent(program: Program, name: str = "agent") -> Program:
    """Return a `java` program with an agent, which has a folder and a class of its name."""
    java, *words = program.command
    # -javaagent does the same, but turns off part of the JVM's quick start.
    command = (java, f"-agentlib:instrument=../tmp/{HIDDEN}/{name}.jar", *words)
    return replace(program, command=command).hiding({f"{name}.jar": _agent(java, name)})


@cache
def _agent(java: str, name: str) -> File:
    """Return its jar, compiled by the JDK that is to load it."""
    beside = Path(shutil.which(java) or java).resolve().with_name("javac")
    if not (javac := shutil.which(beside) or shutil.which("javac")):
        raise HarnessError('"seed", "clock" and "sleep" need javac', "Install a JDK.")
    sources = sources_in(f"java/{name}")
    # Joining strings in the newer way would add to every start.
    command = (str(javac), "-XDstringConcat=inline", "-proc:none", "-d", ".", *sources)
    manifest = {"META-INF/MANIFEST.MF": f"Premain-Class: letterproof.{name.title()}\n".encode()}
    return compiled_hook(command, sources, lambda made: zip_behind("", made | manifest))


# Which programs may share one JVM for their cases, and how it starts. See agent/Warm.java.

# What keeps no state beyond its own objects, and reaches no file, thread or class loader. Each
# pattern matches the start of a reference, such as java.lang.Math.abs:(I)I.
_CLASSES = {
    "lang": r"""String StringBuilder StringBuffer CharSequence Math StrictMath Number Integer Long
        Short Byte Double Float Character Boolean Enum Record Comparable Iterable Runnable
        AutoCloseable \w*Exception AssertionError IncompatibleClassChangeError""",
    "lang.invoke": "LambdaMetafactory StringConcatFactory",
    "lang.runtime": "ObjectMethods SwitchBootstraps",
    "io": r"""InputStream OutputStream Reader Writer BufferedInputStream BufferedOutputStream
        BufferedReader BufferedWriter InputStreamReader OutputStreamWriter DataInputStream
        StringReader StringWriter StreamTokenizer PrintStream PrintWriter Closeable \w*Exception""",
    "util": r"""Scanner StringTokenizer StringJoiner Formatter Random SplittableRandom UUID Objects
        Arrays Collections Collection List ArrayList LinkedList Vector Stack Queue Deque ArrayDeque
        PriorityQueue (Sorted|Navigable|Tree|Hash|LinkedHash|Enum)?(Map|Set) Map\$Entry BitSet
        AbstractMap\$\w+ (List)?Iterator Enumeration Comparator Optional\w* \w+SummaryStatistics
        Date (Gregorian)?Calendar \w*Exception""",
    "util.concurrent": "ThreadLocalRandom TimeUnit",
    "util.concurrent.atomic": "Atomic(Integer|Long|Boolean|Reference)",
    "util.function": r"\w+",
    "util.random": "RandomGenerator",
    "util.regex": r"\w+",
    "util.stream": "(Int|Long|Double)?Stream",
    "math": r"\w+",
    "nio.charset": "StandardCharsets",
    "security": "SecureRandom",
    "text": r"(Number|Decimal|Date|SimpleDate|Message)Format DecimalFormatSymbols \w*Exception",
    "time": r"\w+",
    "time.format": r"\w+",
    "time.temporal": "ChronoUnit ChronoField",
}
_MEMBERS = {
    "lang.Object": "<init> equals toString getClass clone",
    "lang.Class": "getName getSimpleName desiredAssertionStatus",
    "lang.System": """in out err setIn setOut setErr exit currentTimeMillis nanoTime arraycopy
        lineSeparator getProperty""",
    "lang.Thread": "sleep currentThread interrupt",
    "lang.Throwable": "getMessage getCause toString printStackTrace addSuppressed",
    "util.Locale": "[A-Z_]+ <init> of forLanguageTag getDefault",
    "util.stream.Collectors": r"""toList toUnmodifiableList toCollection joining counting mapping
        (summing|averaging|summarizing)\w+ partitioningBy collectingAndThen""",
}
_ALLOWED = re.compile(
    "|".join(
        [rf"java\.{package}\.({'|'.join(names.split())})\." for package, names in _CLASSES.items()]
        + [rf"java\.{owner}\.({'|'.join(names.split())}):" for owner, names in _MEMBERS.items()]
        + [r"\[.*\.clone:"]
    )
)
# The exceptions among the members of those classes, which a program's own may inherit.
_REFUSED = re.compile(
    r"(?<!^java\.lang\.String)\.(hashCode|deepHashCode):"
    r"|\.(parallel\w*|intern|identityToString|toIdentityString|newHash\w+|getStackTrace):"
    r"|\.(wait|notify|notifyAll|timedWait|timedJoin):"
    r"|^java\.(io\.Print\w+|util\.Formatter)\.<init>:\(Ljava/lang/String;"  # it names a file
)
_USUAL_OPTIONS = re.compile(
    r"-Xmx\d+m|-Xss2m|-XX:(Tier\w+=\d+|-UsePerfData|\+UseSerialGC)|-Djava\.io\.tmpdir=.*"
)
_AGENT = f"-agentlib:instrument=../tmp/{HIDDEN}/agent.jar"
# Compiled frames are smaller, so a warm JVM fits a deeper recursion in the same stack. And its
# heap holds what earlier cases left. With far less of each, what fits here fits cold.
_STACK, _SHARE_OF_HEAP = "-Xss256k", 4


@dataclass(frozen=True)
class OneJvm(WarmStart):
    """Starts a JVM once, and gives each case a class loader of its own."""

    is_probed: bool = False  # so the classes of our own package are ours

    def suits(self, program: Program) -> bool:
        java, *words = program.command
        if "-cp" not in words[:-2] or os.path.basename(java) != "java" or program.libraries:
            return False
        options, (folder, main) = _options(program), words[words.index("-cp") + 1 :][:2]
        classes = tuple(item for item in program.files.items() if item[0].endswith(".class"))
        return (
            all(map(_USUAL_OPTIONS.fullmatch, options))
            and "-Xss2m" in options
            and all(name.startswith(("LETTERPROOF_", "PYTHON")) for name in program.environment)
            and all(word.isascii() and not word.startswith("@") for word in words)
            and _is_safe(classes, folder, main, self.is_probed)
        )

    def serving(self, program: Program) -> Program:
        options = [word for word in _options(program) if not word.startswith("-XX:Tier3")]
        heap = min(int(word[4:-1]) for word in options if word.startswith("-Xmx")) * MB
        options += _STACK, f"-Xmx{heap // _SHARE_OF_HEAP}", "-Xmn8m"
        start = "-cp", f"../tmp/{HIDDEN}/agent.jar", "letterproof.Warm"
        bare = Program(program.command[:1], program.limits, unset=program.unset)
        return replace(with_agent(bare), command=(program.command[0], *options, *start))


def _options(program: Program) -> list[str]:
    return [word for word in program.command[1 : program.command.index("-cp")] if word != _AGENT]


@lru_cache(maxsize=8)
def _is_safe(files: tuple[tuple[str, File], ...], folder: str, main: str, is_probed: bool) -> bool:
    """Return whether all that the main class can reach is known to leave a JVM as it was."""
    own = {
        each.name: each
        for each in classes_made({}, dict(files))
        if each.path == os.path.normpath(f"{folder}/{each.name.replace('.', '/')}.class")
        and not re.match(r"(java|jdk|sun|com\.sun)\.", each.name)
        and (is_probed or not each.name.startswith("letterproof."))
    }
    if main not in own or not own[main].has_main(PUBLIC | STATIC):
        return False
    names = {main, *reached(main, {name: each.classes_used for name, each in own.items()})}
    used = [own[name] for name in names if name in own and not name.startswith("letterproof.")]
    references = {"{}.{}:{}".format(*member) for each in used for member in each.members_used}
    references |= {f"{each.parent}.<init>:" for each in used}
    return not any(name == "finalize" for each in used for name, _ in each.methods) and all(
        (_ALLOWED.match(each) or each.partition(":")[0].rpartition(".")[0] in own)
        and not _REFUSED.search(each)
        for each in references
    )


# A javac that stays up between a host's builds, in a sandbox of its own. It runs no student's code,
# so it may serve them all. Only a build that succeeds there counts: any other is done again cold.

# The arguments that are known to load no code and to mean the same here, each before a NUL.
_INSIDE = r"(?![^\0]*\.\.)(?![^\0]*:/)(?!/)[\w./:-]+"  # paths that stay in the working folder
_SAFE = re.compile(
    r"(?:(?:[^-@\0\r\n*][^\0\r\n*]*\.java|-proc:none|-g(?::[a-z,]+)?|-Xlint(?::[a-z,-]+)?|-Werror"
    r"|-nowarn|-deprecation|-parameters|-(?:encoding|source|target|-release)\0[\w.-]+"
    rf"|-(?:d|cp|classpath|-class-path|sourcepath)\0{_INSIDE})\0)+"
)
# javac runs the processors and plug-ins that a folder or a jar lists.
_LOADS_CODE = re.compile(rb"(?i)META-INF/services")
_OPTIONS = (
    *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms64m", "-Xmx256m"),
    "-Xss256k",  # compiled frames are smaller, and what overflows a cold javac must overflow this
    "--add-opens=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED",
)


@dataclass(frozen=True)
class OneJavac(WarmStart):
    """Starts javac once, for builds that are known to run nothing else and to leave no trace."""

    def suits(self, program: Program) -> bool:
        files = (encode(name) + file.content for name, file in program.files.items())
        words = "\0".join((*program.command[1:], ""))
        return bool(_SAFE.fullmatch(words)) and not any(map(_LOADS_CODE.search, files))

    def serving(self, program: Program) -> Program:
        bare = plain_program((program.command[0], *_OPTIONS), program.limits, {})
        javac, *options = (runtime := with_agent(bare, "compiler")).command
        return replace(runtime, command=(javac, *(f"-J{option}" for option in options)))


_compilers: dict[Host, Host] = {}


def compiled_warm(host: Host, program: Program) -> tuple[Host, Recording] | None:
    """Return the host whose folder holds a build that succeeded, and what javac said."""
    if not OneJavac().suits(program):
        return None
    with suppress(NeedsColdStart, HarnessError, OSError):
        if host not in _compilers:
            held = host.held.enter_context
            # Under root each thread has a spare user, so its tasks count against no student's.
            _compilers[host] = held(held(ThreadPoolExecutor(1)).submit(host.open_another).result())
            host.held.callback(_compilers.pop, host)
        own = _compilers[host]
        before, after = host.seen_as(host.work), own.seen_as(own.work)
        command = tuple(word.replace(before, after) for word in program.command)
        moved = replace(program, command=command, warm_start=OneJavac())
        if succeeded(recording := play_on_pipes(own, moved, b"", merge=True)):
            return own, recording
    return None

"""The plain facts of Java."""

from letterproof.languages.facts import Facts, Reads, Signs, Trial
from letterproof.languages.java.build_advice import BUILD_ADVICE

_TRIAL = """class Main { public static void main(String[] a) throws Exception {
System.out.print("?"); System.in.read(); } }
"""

FACTS = Facts(
    name="java",
    titles=("Java",),
    rank=20,
    suffixes=(".java",),
    trials=(Trial("Main.java", _TRIAL, "javac", (".java",)),),
    packages={"java": "default-jdk-headless", "javac": "default-jdk-headless"},
    signs=Signs(
        seed=r"\bnew\s+[\w.]*Random\s*\(|Math\s*(\.|::)\s*random\b|\bThreadLocalRandom\b"
        r"|\bSecureRandom\b|\bCollections\s*\.\s*shuffle\b|\brandomUUID\b",
        clock=r"\.\s*now\s*\(|\bnew\s+[\w.]*(Date|GregorianCalendar)\s*\(\s*\)"
        r"|\bCalendar\s*\.\s*getInstance\b|\bcurrentTimeMillis\b|\bClock\s*\.\s*system",
        sleep=r"\bsleep\s*\(",
        seeding=r"(Random\s*\(|[sS]eed\b)[^;]{0,200};",
    ),
    reads=Reads(
        skip=r"(?<=[;{}])\s{0,80}\w{1,40}\s*\.\s*(nextLine|skip)\s*\([^;\n]{0,40};",
        rest=r"\.\s*nextLine\s*\(",
        word=r"\.\s*next(Int|Long|Double|Float|Short|Byte|Boolean)?\s*\(\s*\)",
    ),
    stack_traces=(
        r"(?m)^(.*)\n\tat [\w$./<>]+\(.*\)$",
        r'Exception in thread "main" (java\.lang\..*)',
    ),
    failed_starts=(
        r"\AError: ((?:Could not find or load|Unable to (?:access|init)|Main method|Linkage).*)",
        r"\A((?:Error occurred during initialization|Unrecognized option:|no main manifest) .*)",
        r"(?m)^(error: compilation failed)\n\Z",
    ),
    compilers=("javac",),
    build_advice=BUILD_ADVICE,
    found_by_name=(".java",),
    readable=("etc/java*", "etc/crypto-policies"),
    dropped_environment=("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"),
    housekeeping_threads=(
        *(b"VM Thread", b"VM Periodic", b"C1 Compiler", b"C2 Compiler", b"Sweeper thread"),
        *(b"Monitor Deflati", b"Common-Cleaner", b"G1 ", b"Service Thread"),
    ),
)

"""The plain facts of Java."""

from letterproof.languages.facts import Facts, Signs, Trial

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
    compilers=("javac",),
    found_by_name=(".java",),
    readable=("etc/java*", "etc/crypto-policies"),
    dropped_environment=("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"),
    housekeeping_threads=(
        *(b"VM Thread", b"VM Periodic", b"C1 Compiler", b"C2 Compiler", b"Sweeper thread"),
        *(b"Monitor Deflati", b"Common-Cleaner", b"G1 ", b"Service Thread"),
    ),
)

"""The plain facts of Java."""

from letterproof.languages.facts import Facts, Trial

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
    compilers=("javac",),
    found_by_name=(".java",),
    readable=("etc/java*", "etc/crypto-policies"),
    dropped_environment=("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"),
    housekeeping_threads=(
        *(b"VM Thread", b"VM Periodic", b"C1 Compiler", b"C2 Compiler", b"Sweeper thread"),
        *(b"Monitor Deflati", b"Common-Cleaner", b"G1 ", b"Service Thread"),
    ),
)

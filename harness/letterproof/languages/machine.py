"""What the languages need from the machine that runs them, as plain data."""

TOOLS = (
    "gcc", "g++", "cc", "c++", "clang", "clang++", "make", "cmake", "ninja",
    "java", "javac", "python3", "node", "sh",
)  # fmt: skip
# Patterns, from the root of the file system.
READABLE = ("etc/java*", "etc/crypto-policies", "etc/python3*", "etc/php*")
PINNED_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
DROPPED_ENVIRONMENT = (
    "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS",
    "PYTHONUNBUFFERED", "PYTHONIOENCODING",
)  # fmt: skip
# How the names begin of a runtime's own threads, which wake on timers but never print.
HOUSEKEEPING_THREADS = (
    b"VM Thread", b"VM Periodic", b"C1 Compiler", b"C2 Compiler", b"Sweeper thread",
    b"Monitor Deflati", b"Common-Cleaner", b"G1 ", b"Service Thread",
)  # fmt: skip

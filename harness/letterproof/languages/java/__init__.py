"""The plain facts of Java."""

from letterproof.languages import Facts, Release, Trial

# Only for errors whose own words mislead a beginner, or give no remedy.
_BUILD_ADVICE = {
    r"';' expected": "A semicolon is probably missing at the marked place.",
    r"reached end of file": "A { has no } to close it, perhaps far above this line.",
    r"class, [a-z, ]* expected|statements? not expected|.* classes are .*(preview|not supported)": (
        "This stands outside any class or method, so look for a } too many, here or above."
    ),
    r"[a-z ]* does not have main method": (
        "A method or a variable stands outside any class, so look for a } too many, or add a main."
    ),
    r"illegal character": (
        "The line has a pasted character, such as a curly quote, so type it afresh."
    ),
    r"illegal start of expression": (
        "Something is missing here, or a } is missing at the end of the method above."
    ),
    r"cannot find symbol\n.*\n.*\n\s*symbol:\s*(class|method|variable) (\w{1,60})": (
        r"No such \1 as \2 is known here, so check its spelling, and its declaration or import."
    ),
}
_EXCEPTION_ADVICE = {
    "InputMismatchException": "The next word of the input is not of the type that it reads.",
    r"NoSuchElementException: (No line found)?$": (
        "It read past the end of its input or of a collection. Use one Scanner for System.in,"
        " and keep it open."
    ),
    'NumberFormatException: (For input string: ""|empty String)': (
        "It read an empty line. After nextInt or next, nextLine gives only the rest of that line."
    ),
    "NumberFormatException": "That text is not such a number.",
    "NullPointerException": "It uses a value that is null. Check that the object was created.",
    r"\w*IndexOutOfBounds": "The index is out of range: the last one is the length less 1.",
    "StackOverflowError": "The recursion never ends, or goes too deep.",
}

_TRIAL = """class Main { public static void main(String[] a) throws Exception {
System.out.print("?"); System.in.read(); } }
"""
_QUERY = """
[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @literal
([(identifier) (type_identifier)] @identifier (#not-eq? @identifier "var"))
(import_declaration) @import
[(method_declaration name: (_) @defined) (constructor_declaration name: (_) @defined)]
(method_declaration name: (_) @_name body: (_) @main (#eq? @_name "main"))
(field_declaration (modifiers "static") (variable_declarator name: (_) @static_field))
(program (local_variable_declaration (variable_declarator name: (_) @static_field)))
(program (_ name: (identifier) @type [(class_body) (interface_body) (enum_body)]))
(program (_ (modifiers "public") name: (identifier) @public))
["if" @if "switch" @switch "for" @for @loop "while" @while @loop "break" @break "try" @try]
[(class_declaration "class" @class) (method_declaration) @function]
(method_invocation name: (_) @call)
"""
_NON_PRINTERS = (
    "equals", "equalsIgnoreCase", "compareTo", "contains", "startsWith", "endsWith", "matches",
    "split", "indexOf", "useDelimiter", "File", "FileReader", "FileWriter",
)  # fmt: skip

FACTS = Facts(
    name="java",
    titles=("Java",),
    rank=20,
    suffixes=(".java",),
    trials=(Trial("Main.java", _TRIAL, "javac", (".java",)),),
    packages={"java": "default-jdk-headless", "javac": "default-jdk-headless"},
    releases=(
        Release(
            ("javac", "java", "jar"),
            r"javac (\d+)",
            "openjdk-{0}-jdk-headless",
            "ln -sf /usr/lib/jvm/java-{0}-openjdk-*/bin/* .",
        ),
    ),
    pause=r"\bsleep\s*\(",
    reads=r"(?P<skip>(?<=[;{}])\s{0,80}\w{1,40}\s*\.\s*(nextLine|skip)\s*\([^;\n]{0,40};)"
    r"|(?P<rest>\.\s*nextLine\s*\()"
    r"|(?P<word>\.\s*next(Int|Long|Double|Float|Short|Byte|Boolean)?\s*\(\s*\))",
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
    grammars=("tree_sitter_java",),
    query=_QUERY,
    library_name=r"\.?[\w$]+(\.[\w$]+)*(\.\*)?",
    library_text='cat "$(dirname "$(realpath "$(command -v javac)")")/../lib/modules"',
    printers=("print", "println", "printf"),
    non_printers=_NON_PRINTERS,
    build_advice=_BUILD_ADVICE,
    exception_advice=_EXCEPTION_ADVICE,
    found_by_name=(".java",),
    readable=("etc/java*", "etc/crypto-policies"),
    dropped_environment=("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"),
    housekeeping_threads=(
        *(b"VM Thread", b"VM Periodic", b"C1 Compiler", b"C2 Compiler", b"Sweeper thread"),
        *(b"Monitor Deflati", b"Common-Cleaner", b"G1 ", b"Service Thread"),
    ),
)

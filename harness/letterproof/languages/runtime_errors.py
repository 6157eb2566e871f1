"""What runtimes print when a program fails, as data for the layers that know no language."""

# In each pattern, the first group says what went wrong.
STACK_TRACES = (
    r"Traceback \(most recent call last\):\n +(?:\| +)?File \".*\n(?: .*\n)*(.*)",
    r"(?m)^(.*)\n\tat [\w$./<>]+\(.*\)$",
    r'Exception in thread "main" (java\.lang\..*)',
)
FAILED_STARTS = (
    r"\A\S*(?:python|pypy)[\d.]*: ((?:can't open file|can't find|No module named|Error while) .*)",
    r"\A(?:.*\n){0,4}?((?:Syntax|Indentation|Tab)Error: .*)\n\Z",
    r"\AError: ((?:Could not find or load|Unable to (?:access|initialize)|Main method|Linkage).*)",
    r"\A((?:Error occurred during initialization|Unrecognized option:|no main manifest) .*)",
    r"(?m)^(error: compilation failed)\n\Z",
    r"\A\S+: (error while loading shared libraries: .*)",
    r"\A\S+: (?:line )?\d+: (.*: (?:command )?not found)\n\Z",
)

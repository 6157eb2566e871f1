"""What Python's commonest syntax errors mean. The first pattern that fits wins."""

BUILD_ADVICE = (
    (r"expected ':'", "A line that opens a block, as with if, for or def, must end in a colon."),
    (r"expected an indented block", "The lines after a colon must be indented further."),
    (
        r"unexpected indent",
        "This line is indented further than the one before, with no colon there.",
    ),
    (r"unindent does not match", "This line's indentation lines up with none of the blocks above."),
    (r"inconsistent use of tabs", "Indent with spaces only, or with tabs only."),
    (r"(unterminated|EO[LF] while scanning)", "A quotation mark is opened and never closed."),
    (r"'(.)' was never closed", r"The \1 that opens on this line needs its closing bracket."),
    (r"(unmatched|closing parenthesis)", "This closing bracket has no opening one of its kind."),
    (r"Missing parentheses in call to 'print'", "In Python 3, print needs ( ) around its values."),
    (r".*Maybe you meant '=='", "A comparison is written with ==, and = only assigns."),
    (r".*Perhaps you forgot a comma", "Two values stand side by side with no comma or + between."),
    (
        r"invalid (non-printable )?character",
        "The line has a pasted character, such as a curly quote, so type it afresh.",
    ),
    (r"'return' outside function", "Indent this return so that it lies within its function."),
    (
        r"'(break|continue)' (outside|not properly in) loop",
        r"A \1 must lie within a for or a while.",
    ),
    (r"invalid syntax", "Python cannot read this line, so check it and the end of the one before."),
)

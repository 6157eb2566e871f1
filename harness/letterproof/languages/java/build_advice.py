"""What javac's commonest errors mean. The first pattern that fits wins."""

_SYMBOL = r"cannot find symbol\n.*\n.*\n\s*symbol:\s*"

BUILD_ADVICE = (
    (r"';' expected", "A semicolon is probably missing at the marked place."),
    (r"'\)'( or ',')? expected", "A ) is missing, or else a comma or a + before the marked place."),
    (r"reached end of file", "A { has no } to close it, perhaps far above this line."),
    (
        r"class, interface,( enum,)? or (enum|record) expected",
        "This stands outside any class, so look for a } too many, here or above.",
    ),
    (r"unclosed (string|character) literal", "A quotation mark is opened here and never closed."),
    (
        r"illegal character",
        "The line has a pasted character, such as a curly quote, so type it afresh.",
    ),
    (
        r"illegal start of expression",
        "Something is missing here, or a } is missing at the end of the method above.",
    ),
    (
        r"('else' without 'if'|illegal start of type\n\s*}?\s*else\b)",
        "This else has no if, so look for a ; right after the condition, or for missing braces.",
    ),
    (
        rf"{_SYMBOL}class (Scanner|Random|List|ArrayList|Map|HashMap|Set|HashSet)\b",
        r"Add import java.util.\1; at the top of the file.",
    ),
    (
        rf"{_SYMBOL}(class|method|variable) (\w{{1,60}})",
        r"No such \1 as \2 is known here, so check its spelling, letter case and declaration.",
    ),
    (r"package system does not exist", "Write System with a capital S."),
    (
        r"package .* does not exist",
        "Check that name's spelling, and use only Java's own libraries.",
    ),
    (
        r"class (\w{1,60}) is public, should be declared in a file",
        r"A public class and its file must have the same name, here \1.",
    ),
    (
        r"incompatible types: possible lossy",
        "The value may not fit that type, so use a wider variable or a cast.",
    ),
    (
        r"incompatible types: .* converted to boolean",
        "A condition must be true or false, and a comparison is written with ==.",
    ),
    (r"incompatible types", "The value is not of the type that is needed here, so convert it."),
    (r"missing return statement", "Every path through this method must end in a return."),
    (
        r"variable (\w{1,60}) might not have been initialized",
        r"On some path \1 has no value yet, so give it one where it is declared.",
    ),
    (
        r"variable (\w{1,60}) is already defined",
        r"\1 is declared twice, so leave out the type here.",
    ),
    (
        r"non-static (method|variable)",
        r"A static method such as main can use that \1 only through an object, or if it is static.",
    ),
    (
        r"unreported exception ([\w.]{1,60})",
        r"Catch the exception, or add throws \1 to this method and to those that call it.",
    ),
    (
        r"(method|constructor) .* cannot be applied to given types",
        r"The arguments must match the \1's parameters in number and type.",
    ),
    (
        r"unreachable statement",
        "This can never run, since a return, break or endless loop is above.",
    ),
)

"""What Python's common exceptions mean."""

_NONE = "A value is None. Check that each function returns its result on every path."
_TEXT_AND_NUMBER = "Text is mixed with a number. input() gives text; convert it with int or float."

ADVICE = (
    ("EOFError", "It asked for more input than this case has."),
    ("ZeroDivisionError", "It divides by zero."),
    (r"ValueError: (invalid literal|could not convert)", "That text is not such a number."),
    (r"ValueError: .* values to unpack", "There are not as many values as names for them."),
    (r"(Type|Attribute)Error: .*'NoneType'", _NONE),
    (r"TypeError: can only concatenate str", "Only text can be added to text; use str, or int."),
    (r"TypeError: (?=.*'str').*('int'|'float')", _TEXT_AND_NUMBER),
    (r"TypeError: .* object is not callable", "That is no function. Does a variable hide one?"),
    (r"TypeError: .*\(\) (missing|takes)", "The call's arguments do not fit the function."),
    ("TypeError", "A value is of the wrong type for what is done with it."),
    ("UnboundLocalError", "The function reads that variable before it gives it a value."),
    ("NameError", "That name has no value yet. Check its spelling, and where it is first set."),
    ("AttributeError", "The value has no such attribute. Check its type, and the spelling."),
    ("IndexError", "The index is out of range: the last one is the length less 1."),
    ("KeyError", "The dictionary does not hold that key."),
    ("RecursionError", "The recursion never ends, or goes too deep."),
    ("FileNotFoundError", "That file is not there. Use the name that the assignment gives."),
    ("ModuleNotFoundError", "That module is neither installed here nor handed in."),
    ("AssertionError", "The condition of an assert is false."),
    ("MemoryError", "Look for a list or a string that grows without end."),
)

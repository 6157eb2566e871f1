"""What Java's common exceptions mean."""

ADVICE = (
    ("InputMismatchException", "The next word of the input is not of the type that it reads."),
    (
        r"NoSuchElementException: (No line found)?$",
        "It read past the end of its input or of a collection. Use one Scanner for System.in,"
        " and keep it open.",
    ),
    ("IllegalStateException: Scanner closed", "Keep the Scanner open until the program ends."),
    (
        'NumberFormatException: (For input string: ""|empty String)',
        "It read an empty line. After nextInt or next, nextLine gives only the rest of that line.",
    ),
    ("NumberFormatException", "That text is not such a number."),
    ("ArithmeticException: / by zero", "It divides by zero."),
    ("NullPointerException", "It uses a value that is null. Check that the object was created."),
    (r"\w*IndexOutOfBounds", "The index is out of range: the last one is the length less 1."),
    ("NegativeArraySizeException", "An array cannot have a negative length."),
    ("ClassCastException", "The object is not of the class that it is cast to."),
    ("ConcurrentModificationException", "It changes a collection while it loops over it."),
    (r"(Illegal|Missing|Unknown)Format", "The values given to printf do not fit its format."),
    (
        "FileNotFoundException|NoSuchFileException",
        "That file is not there. Use the name that the assignment gives.",
    ),
    ("StackOverflowError", "The recursion never ends, or goes too deep."),
    ("OutOfMemoryError", "Look for an array that is too large, or a list that grows without end."),
)

"""Where and why a C or C++ program crashed."""

"""`export handout`: sample runs and messages, made from the cases that grade."""

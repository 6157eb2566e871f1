"""`letterproof review`: a local web app for finishing the grading of a class."""

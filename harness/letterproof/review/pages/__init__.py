"""One module for each page of the app, with the forms that it posts."""

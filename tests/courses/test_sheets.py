"""Reading a sheet as a spreadsheet saved it, and changing one cell."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from letterproof.courses.sheets import read_sheet, year_first
from letterproof.model.errors import InputError
from support import write


@given(st.lists(st.text('a," \r\n', max_size=4), min_size=3, max_size=3), st.integers(0, 2))
def test_a_cell_is_found_whatever_its_neighbours_hold(cells, at):
    def as_csv(row):
        text = io.StringIO()
        csv.writer(text).writerows([["x", "y", "z"], row])
        return text.getvalue().encode()

    sheet = read_sheet(write("sheet.csv", as_csv(cells)), lambda row: "x" in row, "x")
    assert sheet.filled(at, {2: "1,5"}) == as_csv([*cells[:at], "1,5", *cells[at + 1 :]])


def sheet_of(content):
    return read_sheet(write("sheet.csv", content), lambda row: "x" in row, "x")


def test_a_number_that_could_be_thousands_is_refused():
    sheet = sheet_of(b"x;y\n")
    assert sheet.number("\N{MINUS SIGN}2,5") == -2.5
    with pytest.raises(InputError, match="could be 1500 or a fraction"):
        sheet.number("1.500")


@pytest.mark.parametrize("text", ["4 MARCH 2027", "mar 4, 2027", "04.03.2027"])
def test_a_date_gets_its_year_first(text):
    assert year_first(f"{text} 17:00") == "2027-03-04 17:00"

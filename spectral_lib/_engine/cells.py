"""The cells of a CSV file: their text, their numbers, and the row that names the columns."""

import re
import unicodedata
from itertools import zip_longest
from os import PathLike

import clevercsv
import numpy as np
import pandas as pd

_ID = r"(?i:(?:^|[\W_])id)$|[a-z]I[dD]$"


def read_cells(path: str | PathLike[str]) -> tuple[pd.DataFrame, str]:
    """Return the text of the rows that are not blank, numbered from 1, and their separator."""
    try:
        dialect = clevercsv.detect_dialect(path, num_chars=100_000)
        rows = clevercsv.read_table(path, dialect)
    except (UnicodeError, clevercsv.Error, clevercsv.exceptions.NoDetectionResult) as error:
        raise ValueError(f"{path} is not plain text ({error}): save it as CSV") from error
    if sum(map(any, rows)) < 2:
        raise ValueError(f"{path} has no rows of data")
    columns = dict(enumerate(zip_longest(*rows, fillvalue="")))
    cells = pd.DataFrame(columns, index=range(1, len(rows) + 1), dtype=object)
    cells = cells.map(lambda text: unicodedata.normalize("NFC", " ".join(text.split())))
    filled = cells != ""
    return cells.loc[filled.any(axis=1), filled.any()], getattr(dialect, "delimiter", "")


def as_numbers(cells: pd.DataFrame, decimal: str | None, separator: str) -> pd.DataFrame:
    """Return the cells as numbers or NaN, under the decimal mark that reads most of them."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")

    def read(mark: str, group: str) -> pd.DataFrame:
        whole = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d*"
        number = re.compile(rf"[+-]?(?=[{mark}]?\d)(?:{whole})(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?")
        plain = str.maketrans(mark, ".", f"{group} '")
        return cells.map(lambda x: float(x.translate(plain)) if number.fullmatch(x) else np.nan)

    point, comma = read(".", ","), read(",", ".")
    lead = point.count().sum() - comma.count().sum()
    if decimal or lead:
        return point if decimal == "." or (decimal is None and lead > 0) else comma
    # Those who write a decimal comma do not separate fields by it, so 1.250 is then no puzzle.
    doubtful = cells.where((point - comma).abs() > 0).stack().dropna()
    doubtful = doubtful[doubtful.str.contains(",")] if separator in ("", ",") else doubtful
    if len(doubtful):
        raise ValueError(
            f"{doubtful.iloc[0]!r} in row {doubtful.index[0][0]} has two readings: "
            "give the decimal mark, as decimal='.' or decimal=','"
        )
    return point


def column_names(
    cells: pd.DataFrame, numbers: pd.DataFrame, header: bool | None
) -> tuple[list[str], int]:
    """Return the names, and the number of rows down to the one that gives them."""
    numeric = [column for column in cells if numbers[column].count() >= len(cells) / 2]
    if not numeric:
        raise ValueError("no column of the file is mostly numbers")
    unnamed = [f"column {column + 1}" for column in cells]
    if header is False:
        return unnamed, 0
    # A title leaves columns empty. So do pandas and R, but only above their row numbers.
    needed = [column for column in numeric if column > 0] or numeric
    top = int((cells[needed] != "").all(axis=1).argmax())
    if header is None and numbers[needed].iloc[top].notna().all():
        raise ValueError(
            f"row {cells.index[top]}, the first to fill every column, holds numbers: give "
            "header=True if they name the columns, or header=False if they are data"
        )
    given = cells.iloc[top]
    # An unquoted separator within a cell moves all that follows it into the next column.
    spilt = (cells.loc[:, given[given != ""].index[-1] + 1 :].iloc[top:] != "").any(axis=1)
    if spilt.any():
        raise ValueError(
            f"row {spilt.idxmax()} has more cells than there are column names: name every "
            "column, and put quotes round a cell that holds the separator"
        )
    unclear = (given == "") | given.duplicated()
    return list(given.mask(unclear, (given + " " + unnamed).str.strip())), top + 1


def why_no_feature(name: str, column: pd.Series, keep: list[str]) -> str:
    """Return why the column is no feature, or nothing if it is one."""
    values = np.sort(column.dropna())
    if len(values) <= len(column) / 2:
        return "mostly empty or not numbers"
    counts_rows = len(values) > 2 and np.diff(values).min() == np.median(np.diff(values)) == 1
    if name not in keep and (counts_rows or re.search(_ID, name)):
        return "it looks like an id (if not, name it in keep)"
    return ""

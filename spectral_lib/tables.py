"""A reader's own table: which rows and columns are measurements, and what was left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from spectral_lib._engine.cells import as_numbers, column_names, read_cells, why_no_feature

__all__ = ["Table", "read_table"]


@dataclass(frozen=True)
class Table:
    """The measurements in a file. Printing it tells what was read, and what was not.

    Attributes
    ----------
    features : pandas.DataFrame
        The complete rows of the numeric columns, indexed by their row numbers in the file.
    labels : pandas.Series or None
        The text of the label column, for the same rows.
    left_out : dict
        The reason for each column (by name) and each row (by number) that is not in ``features``.

    Examples
    --------
    >>> import pandas as pd
    >>> from spectral_lib.tables import Table
    >>> print(Table(pd.DataFrame({"rent": [900, 1250]}), None, {"postcode": "as asked"}))
    Read 2 rows of: rent
    Left out column 'postcode': as asked
    """

    features: pd.DataFrame
    labels: pd.Series | None
    left_out: dict[str | int, str]

    def __str__(self) -> str:
        groups: dict[tuple[str, str], list[str]] = {}
        for key, reason in self.left_out.items():
            kind = "column" if isinstance(key, str) else "row"
            groups.setdefault((kind, reason), []).append(repr(key))
        lines = [f"Read {len(self.features)} rows of: {', '.join(self.features.columns)}"]
        for (kind, reason), keys in groups.items():
            lines.append(f"Left out {kind}{'s' * (len(keys) > 1)} {', '.join(keys)}: {reason}")
        return "\n".join(lines)


def read_table(
    path: str | PathLike[str],
    *,
    labels: str | None = None,
    leave_out: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    """Read the measurements in a CSV file, as a spreadsheet or a program saved it.

    The features are the columns in which most cells are numbers, other than ids. A row is kept
    if it has a number in every feature, and is not the total of the others. This function needs
    the ``data`` extra.

    Parameters
    ----------
    path : str or path
        The file. CleverCSV works out its encoding, separator and quotes.
    labels : str, optional
        A column of known classes. It is no feature.
    leave_out, keep : str or sequence of str
        Columns that are no features, and columns that are although they look like ids.
    decimal : {".", ","}, optional
        The decimal mark, for a file in which no number settles it.
    header : bool, optional
        Whether the first row names the columns, for a file in which it holds numbers.

    Returns
    -------
    Table
        The features, the labels, and the reason for everything left out.

    Raises
    ------
    ValueError
        If the file can be read in two ways, or holds no measurements.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from spectral_lib.tables import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "shops.csv")
    ...     _ = path.write_text("id;rent;area\\n1;1.250,5;80\\n2;;95\\n3;990;62,5\\n")
    ...     table = read_table(path)
    >>> print(table)
    Read 2 rows of: rent, area
    Left out column 'id': it looks like an id (if not, name it in keep)
    Left out row 3: no number in 'rent'
    >>> table.features.to_numpy()
    array([[1250.5,   80. ],
           [ 990. ,   62.5]])
    """
    cells, separator = read_cells(path)
    numbers = as_numbers(cells, decimal, separator)
    names, start = column_names(cells, numbers, header)
    left_out: dict[str | int, str] = dict.fromkeys(cells.index[:start][:-1], "above the names")
    cells, numbers = (part.iloc[start:].set_axis(names, axis=1) for part in (cells, numbers))
    leave_out, keep = ([x] if isinstance(x, str) else list(x) for x in (leave_out, keep))
    for name in [*leave_out, *keep, *([] if labels is None else [labels])]:
        if name not in names:
            raise ValueError(f"{path} has no column {name!r}. Its columns are {names}")
    reasons = {name: why_no_feature(name, numbers[name], keep) for name in names if name != labels}
    reasons |= dict.fromkeys(leave_out, "as asked")
    left_out |= {name: reason for name, reason in reasons.items() if reason}
    features = numbers[[name for name, reason in reasons.items() if not reason]]

    gaps = features.isna()
    for row, missing in gaps[gaps.any(axis=1)].iterrows():
        left_out[row] = f"no number in {missing.idxmax()!r}"
    features = features.dropna()
    if features.empty:
        raise ValueError(f"no measurements remain. {Table(features, None, left_out)}")
    if len(features) > 2 and np.allclose(features.iloc[-1], features.iloc[:-1].sum(), rtol=1e-3):
        left_out[int(features.index[-1])] = "the total of the rows above"
        features = features.iloc[:-1]
    return Table(features, None if labels is None else cells.loc[features.index, labels], left_out)

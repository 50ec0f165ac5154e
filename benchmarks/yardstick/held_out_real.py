"""The real tables that were first run when the design was frozen, chosen by their descriptions.

Columns in different units are standardised.
"""

from collections.abc import Iterator

from benchmarks.yardstick.real import from_r
from spectral_lib._validation import Array, Labels


def tables() -> Iterator[tuple[str, Array, Labels]]:
    """Yield the name, rows and classes of each table."""
    yield from_r("MASS", "fgl", "type", "RI", "Fe")
    yield from_r("MASS", "cats", "Sex", "Bwt", "Hwt")
    yield from_r("modeldata", "oils", "class", "palmitic", "eicosenoic", raw=True)
    yield from_r("modeldata", "scat", "Species", "Number", "CN")
    yield from_r("modeldata", "cells", "class", "angle_ch_1", "width_ch_1")
    name, X, y = from_r(
        "modeldata", "pd_speech", "class", "PPE", "tqwt_kurtosisValue_dec_36", raw=True
    )
    # Standardised here, since scikit-learn warns of rounding in the columns of huge values.
    yield name, (X - X.mean(axis=0)) / X.std(axis=0), y
    yield from_r("heplots", "Oslo", "litho", "Cu", "Zn")
    yield from_r("DAAG", "cuckoos", "species", "length", "breadth", raw=True)
    yield from_r("DAAG", "leafshape", "arch", "logwid", "loglen", raw=True)
    yield from_r("DAAG", "rice", "variety", "RootDryMass", "ShootDryMass", raw=True)
    yield from_r("DAAG", "spam7", "yesno", "crl.tot", "make")
    yield from_r("Stat2Data", "Kershaw", "PitchType", "StartSpeed", "VDev")
    yield from_r("Stat2Data", "Caterpillars", "Instar", "Mass", "LogDryFrass")
    yield from_r("openintro", "bdims", "sex", "bia_di", "wri_gi")
    yield from_r("openintro", "starbucks", "type", "calories", "protein")
    yield from_r("dslabs", "stars", "type", "magnitude", "temp")
    yield from_r("boot", "urine", "r", "gravity", "calc")
    yield from_r("mosaicData", "Weather", "city", "high_temp", "low_humidity")
    yield from_r("heplots", "FootHead", "group", "width", "jaw")
    name, X, y = from_r("ratdat", "complete_old", "species_id", "hindfoot_length", "weight")
    # Every other animal, to stay within 10,000 rows.
    yield name, X[::2], y[::2]

"""The windows that are searched for a valley between two groups of places on a line."""

import numpy as np

from spectral_lib._validation import Array

#: A valley holds at most this share of each group, and a window beside it at least twice that.
_VALLEY = 0.25
# Windows end where these shares of a group lie between them and the border.
_HALVINGS = 8
_SHARES = np.r_[1, 1 - _VALLEY, 0.5 ** (1 + np.arange(_HALVINGS)), 0]
_ENDS = np.r_[-_SHARES, _SHARES[::-1]]
# A window is a pair of ends. It lies in the left group, in the right one, or across the border.
_LOW, _HIGH = np.triu_indices(len(_ENDS), 1)
_LEFT, _RIGHT = len(_SHARES) > _HIGH, len(_SHARES) <= _LOW
# The shares of a group between the border and each window's nearer and farther end.
_NEAR, _FAR = np.sort(np.abs([_ENDS[_LOW], _ENDS[_HIGH]]), axis=0)
_VALLEYS = np.flatnonzero(~_LEFT & ~_RIGHT & (_FAR <= _VALLEY))
_WIDE = (_FAR - _NEAR >= 2 * _VALLEY) & ((_NEAR == 0) | (_NEAR >= _VALLEY**2))
_SIDES = np.stack([np.flatnonzero(_WIDE & side) for side in (_LEFT, _RIGHT)])[..., None]
#: For each side, each of its windows and each valley, whether the two do not overlap.
APART = (_HIGH[_SIDES] <= _LOW[_VALLEYS]) | (_LOW[_SIDES] >= _HIGH[_VALLEYS])


def windows(places: Array, border: int) -> tuple[Array, Array, Array, Array]:
    """Return the counts and lengths of the valleys, and of the windows on each side of them.

    The first ``border`` of the sorted ``places`` are one group, and the rest the other.
    """
    rest = len(places) - 1 - border
    ends = np.concatenate(((border - 1) * (1 - _SHARES), border + rest * _SHARES[::-1])).round()
    at = places[ends.astype(int)]
    counts = ends[_HIGH] - ends[_LOW] + 1e-12
    lengths = at[_HIGH] - at[_LOW] + (1e-12 * (at[-1] - at[0]) + 1e-150)
    return counts[_VALLEYS], lengths[_VALLEYS], counts[_SIDES], lengths[_SIDES]

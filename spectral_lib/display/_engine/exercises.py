"""The check that follows each computing exercise."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_OPEN = "No answer yet: replace each ... in the exercise's cell and run it."


class WrongAnswer(AssertionError):
    """An exercise's answer is missing or wrong."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would only bury the hint.
        return [str(self)]


def check_answer(
    answer: Any, expected: ArrayLike, *, rtol: float = 1e-6, atol: float = 0.0, hint: str = ""
) -> None:
    """Print that ``answer`` is right, or raise an ``AssertionError`` that says how it is not.

    Parameters
    ----------
    answer : number, array or callable
        The student's answer, or a function without arguments that computes it. An error in that
        function is reported in one sentence. ``...`` and ``None`` stand for no answer yet.
    expected : number or array
        The right answer, which is never shown.
    rtol, atol : float
        The tolerances, as in ``numpy.allclose``.
    hint : str
        What to look at when the answer is wrong.

    Returns
    -------
    None
        The verdict is printed or raised.

    Examples
    --------
    >>> from spectral_lib.display import check_answer
    >>> def square(x):
    ...     return x * x
    >>> check_answer(lambda: [square(3), square(-0.5)], [9, 0.25], hint="Mind the sign.")
    Correct.
    """

    def not_yet(reason: str) -> WrongAnswer:
        return WrongAnswer(f"Not yet: {reason}. {hint}".strip())

    try:
        value = answer() if callable(answer) else answer
    except Exception as error:
        # Python's own errors name the type of the ... that the starter still returns.
        if "ellipsis" in str(error).lower():
            raise WrongAnswer(_OPEN) from None
        cause = f"{type(error).__name__}: {error}".rstrip(". ")
        raise not_yet(f"trying your answer ended in {cause}") from None
    if _is_open(value):
        raise WrongAnswer(_OPEN)
    try:
        given = np.asarray(value, dtype=complex)
    except (TypeError, ValueError):
        raise not_yet("expected numbers, in an array of regular shape") from None
    wanted = np.asarray(expected, dtype=complex)
    if given.shape != wanted.shape:
        raise not_yet(f"the answer has shape {given.shape}, not {wanted.shape}")
    if not np.allclose(given, wanted, rtol=rtol, atol=atol):
        raise not_yet("the value is off")
    print("Correct.")


def _is_open(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, list | tuple):
        return any(map(_is_open, value))
    return value is None or value is ...

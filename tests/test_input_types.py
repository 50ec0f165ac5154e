"""Every documented call takes lists, integers and float32, and leaves its arguments alone.

The arguments are those of the call's own example, so a new name is covered with no edit here.
"""

import copy
import inspect
import re
import sys
from dataclasses import is_dataclass
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest

from tests.test_reference import ENTRIES, examples


def function_of(name):
    entry = ENTRIES[name]
    return inspect.unwrap(entry.__init__ if inspect.isclass(entry) else entry)


def is_abstract(name):
    return getattr(ENTRIES[name], "__isabstractmethod__", False)


def array_parameters(name):
    parameters = inspect.signature(function_of(name)).parameters
    return {key for key in parameters if re.search("Array|Any|ndarray", str(parameters[key]))}


# Results, such as named tuples, are classes that users do not call.
NAMES = [
    name
    for name, entry in ENTRIES.items()
    if array_parameters(name) and not (hasattr(entry, "_fields") or is_dataclass(entry))
]


@cache
def arguments_in_example(name):
    """Return the arguments of the first call in the entry's example, or in that of its class."""
    function, calls = function_of(name), []
    function = getattr(function, "__func__", function)

    def record(frame, event, _):
        overrides = is_abstract(name) and frame.f_code.co_name == function.__name__
        if event == "call" and (frame.f_code is function.__code__ or overrides):
            calls.append(dict(frame.f_locals))

    test = examples(name) if examples(name).examples else examples(name.rpartition(".")[0])
    sys.setprofile(record)
    try:
        with plt.rc_context():
            exec("".join(example.source for example in test.examples), {})
    finally:
        sys.setprofile(None)
    if not calls and name.endswith((".predict_proba", ".transform")):
        return arguments_in_example(name.rpartition(".")[0] + ".predict")
    assert calls, "no example makes this call"
    return calls[0]


def narrowest_integers(array):
    """Round a table of data, but not a few parameters such as weights."""
    whole = array.round()
    if array.size < 50 and (whole != array).any():
        return array
    return whole.astype(
        np.result_type(*map(np.min_scalar_type, np.int64([whole.min(), whole.max()])))
    )


FORMS = {
    "list": np.ndarray.tolist,
    "integers": narrowest_integers,
    "float32": lambda array: array.astype(np.float32),
}


def holds_numbers(value):
    return isinstance(value, list | np.ndarray) and np.asarray(value).dtype.kind in "iuf"


def call(name, convert):
    given = arguments_in_example(name)
    arguments = {}
    for key, parameter in inspect.signature(ENTRIES[name]).parameters.items():
        value = given[key]
        if key in array_parameters(name) and holds_numbers(value):
            value = convert(np.array(value, dtype=float))
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        elif key in ("self", "rng"):
            value = copy.deepcopy(value)
        arguments |= value if parameter.kind is parameter.VAR_KEYWORD else {key: value}
    if is_abstract(name):
        return getattr(arguments.pop("self"), ENTRIES[name].__name__)(**arguments)
    return ENTRIES[name](**arguments)


def numbers_in(result):
    """Yield the arrays of a result, also from inside tuples and the library's objects."""
    if isinstance(result, np.ndarray | np.number | float | int):
        yield np.asarray(result, dtype=float)
    elif isinstance(result, tuple | list):
        for part in result:
            yield from numbers_in(part)
    elif type(result).__module__.startswith("spectral_lib"):
        yield from numbers_in([part for key, part in vars(result).items() if key[0] != "_"])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", NAMES)
def test_the_type_of_the_numbers_does_not_matter(name, form):
    found = call(name, FORMS[form])
    expected = call(name, lambda array: np.array(FORMS[form](array), dtype=float))
    plt.close("all")
    for one, other in zip(numbers_in(found), numbers_in(expected), strict=True):
        scale = np.abs(other[np.isfinite(other)]).max(initial=0)
        np.testing.assert_allclose(one, other, atol=(1e-4 if form == "float32" else 1e-9) * scale)

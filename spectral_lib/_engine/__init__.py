"""The parsing and the checks behind ``tables`` and ``mixtures``."""

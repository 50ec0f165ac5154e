"""The style, widgets, figure layouts and answer checks behind the names of ``display``."""

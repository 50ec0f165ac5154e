from ._engine.diagnostics import plot_diagnostics as plot_diagnostics
from ._engine.diagnostics import plot_tree as plot_tree
from ._engine.exercises import check_answer as check_answer
from ._engine.sliders import slider as slider
from ._engine.style import scatter_classes as scatter_classes
from ._engine.style import use_style as use_style
from .claims import claim as claim

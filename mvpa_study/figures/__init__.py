"""Drawing a view's table as a Plotly figure. Figures compute no statistics.

They are plain dictionaries, because Plotly's validating classes take longer than the drawing.
"""

from mvpa_study.figures.bars import bar_figure, overlay_figure, stacked_figure
from mvpa_study.figures.heatmap import gaps_figure, heatmap_figure
from mvpa_study.figures.multiples import histograms_figure, quantiles_figure
from mvpa_study.figures.scatter import scatter_figure
from mvpa_study.figures.scree import scree_figure
from mvpa_study.figures.template import Figure, Style
from mvpa_study.figures.validation import validation_figure
from mvpa_study.panels import View

__all__ = ["Figure", "Style", "draw"]

DRAWINGS = {
    "bars": bar_figure,
    "stacked": stacked_figure,
    "heatmap": heatmap_figure,
    "overlay": overlay_figure,
    "scatter": scatter_figure,
    "scree": scree_figure,
    "gaps": gaps_figure,
    "histograms": histograms_figure,
    "quantiles": quantiles_figure,
    "validation": validation_figure,
}


def draw(view: View, style: Style) -> Figure:
    if view.chart is None:
        raise ValueError("This view is a table only.")
    return DRAWINGS[view.chart.kind](view, view.chart, style)

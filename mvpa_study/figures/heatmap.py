"""A matrix of correlations, with its numbers written in the cells."""

import math

from mvpa_study.figures.labels import short_names
from mvpa_study.figures.template import INK, Figure, Style, figure, plain
from mvpa_study.panels import Chart, View
from mvpa_study.phrases import number

DIVERGING = [[0.0, "#EE9A5A"], [0.5, "#F7F8FA"], [1.0, "#5BA7D6"]]


def heatmap_figure(view: View, chart: Chart, style: Style) -> Figure:
    columns = view.having("value")
    across = [column.title for column in columns]
    down = [str(label) for label in view.having("label")[0].values]
    cells = [[float(column.values[row]) for column in columns] for row in range(view.n_rows)]
    if style.rotated:
        across, down, cells = down, across, [list(row) for row in zip(*cells, strict=True)]
    texts = [
        ["" if math.isnan(v) else number(v, columns[0].format or "") for v in row] for row in cells
    ]
    trace = {
        "type": "heatmap",
        "z": [[None if math.isnan(value) else value for value in row] for row in cells],
        "text": texts,
        "texttemplate": "%{text}",
        "textfont": {"color": INK},
        "hovertext": [
            [
                f"{plain(first)} and {plain(second)}: {text}"
                for second, text in zip(across, row, strict=True)
            ]
            for first, row in zip(down, texts, strict=True)
        ],
        "hoverinfo": "text",
        "zmin": -1,
        "zmax": 1,
        "colorscale": DIVERGING,
        "colorbar": {
            "title": {"text": chart.axis_title, "side": "right"},
            "thickness": 10,
            "outlinewidth": 0,
            "tickvals": [-1, 0, 1],
        },
        "xgap": 3,
        "ygap": 3,
    }

    def axis(labels: list[str], width: int, lines: int) -> dict[str, object]:
        wrapped = [plain(label, width=width, lines=lines) for label in labels]
        ticks = wrapped if lines > 1 else [plain(name) for name in short_names(labels, width)]
        return {
            "tickvals": list(range(len(labels))),
            "ticktext": ticks,
            "showgrid": False,
            "zeroline": False,
        }

    few = len(across) <= 6
    return figure(
        [trace],
        style,
        style.text_size * ((3.6 if few else 2.4) * len(down) + (5 if few else 12)),
        xaxis=axis(across, 100 // max(len(across), 4) if few else 24, 3 if few else 1)
        | {"tickangle": 0 if few else -90},
        yaxis=axis(down, 34, 1) | {"autorange": "reversed", "ticklabelstandoff": 4},
    )

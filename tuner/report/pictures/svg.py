"""Write SVG. Text stays text, but Chinese is also drawn, as a viewer may have no font for it."""

# mypy: disable-error-code="no-untyped-call"

import io
from typing import Any

import matplotlib
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure

from tuner.report.fonts import has_cjk

_POINTS = 72  # in an inch


class _Renderer(RendererSVG):
    def draw_text(  # type: ignore[override]
        self, gc: GraphicsContextBase, x: float, y: float, text: str, *rest: Any, **named: Any
    ) -> None:
        if has_cjk(text):
            with matplotlib.rc_context({"svg.fonttype": "path"}):
                super().draw_text(gc, x, y, text, *rest, **named)
            gc.set_alpha(0)  # the text is then only for finding and copying
        super().draw_text(gc, x, y, text, *rest, **named)


def svg_of(figure: Figure) -> bytes:
    stream, dpi, (width, height) = io.StringIO(), figure.dpi, figure.get_size_inches()
    FigureCanvasSVG(figure)
    figure.set_dpi(_POINTS)
    metadata = {"Date": None, "Creator": None}
    vector = _Renderer(width * _POINTS, height * _POINTS, stream, image_dpi=dpi, metadata=metadata)
    renderer: Any = MixedModeRenderer(figure, width, height, dpi, vector)
    figure.draw(renderer)
    renderer.finalize()
    return stream.getvalue().encode()

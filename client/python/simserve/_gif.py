"""Animations."""

import os
from collections.abc import Sequence

import numpy as np
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from simserve._panels import Moment, Panels

MOST_FRAMES = 500
CREATOR = "Simserve with Matplotlib"
_GREYS = 32


def write_gif(path: str | os.PathLike[str], panels: Panels, moments: Sequence[Moment], fps: float) -> None:
    sheet = panels.open(moments)
    # One palette for all frames, where matplotlib's writer would choose one for each, and make the scale flicker.
    colours = sheet.colours.get_cmap()(np.linspace(0, 1, 256 - _GREYS), bytes=True)[:, :3]
    greys = np.linspace(0, 255, _GREYS).astype(np.uint8).repeat(3)
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours.tobytes() + greys.tobytes())
    pyplot.close(sheet.figure)
    canvas = FigureCanvasAgg(sheet.figure)
    sheet.figure.set_dpi(120 if len(panels.views) <= 6 else 80)
    pictures = []
    for moment in moments:
        sheet.show(moment)
        canvas.draw()
        sheet.figure.set_layout_engine("none")  # or the panels would move with their titles
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])
        pictures.append(picture.quantize(palette=palette, dither=Image.Dither.NONE))
    pictures[0].save(
        path,
        "GIF",
        save_all=True,
        append_images=pictures[1:],
        duration=1000 / fps,
        loop=0,
        optimize=False,
        comment=CREATOR,
    )

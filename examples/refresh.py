"""Runs the examples of docs/examples.md, and stores their references, from the CPU, and the pictures in docs/.

/usr/bin/python3 examples/refresh.py [NAME]...
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

EXAMPLES = Path(__file__).resolve().parent
SIMCTL = EXAMPLES.parent / "build/bin/simctl"
PICTURES = EXAMPLES.parent / "docs/pictures"
PICTURE_WIDTH = 320

# The field to show, where an example has several.
SHOWN = {
    "airfoil": "mach",
    "binary-crystal": "c",
    "brusselator": "u",
    "cavity": "u",
    "dendrite": "phase",
    "droplets": "position",
    "jet": "u",
    "gray-scott": "v",
    "melt": "velocity",
    "pfhub-2a": "c",
    "pfhub-3a": "temperature",
    "polycrystal": "orientation",
}


def draw_grains(results: Path, colours: Image.Image) -> Image.Image:
    """Each orientation gets a level of the colour map, and the boundaries between them are dark."""
    fields = np.stack([np.load(path) for path in sorted(results.glob("*.npy"))])
    both_signs = np.concatenate([fields, -fields])
    levels = 60 + 195 * both_signs.argmax(axis=0) // (len(both_signs) - 1)
    picture = Image.fromarray(levels[::-1].astype(np.uint8)).convert("P")
    picture.putpalette(colours.getpalette() or [])
    order = np.clip((fields**2).sum(axis=0), 0, 1)[::-1, :, np.newaxis]
    return Image.fromarray((np.asarray(picture.convert("RGB")) * order**3).astype(np.uint8))


def refresh(example: Path, results: Path) -> None:
    checked = f'reference: "example-{example.stem}"' in example.read_text()
    device = "cpu" if checked else "auto"
    subprocess.run([SIMCTL, "submit", example, "--no-check", "--device", device, "--out", results], check=True)
    if checked:
        reference = EXAMPLES / f"references/example-{example.stem}"
        reference.mkdir(exist_ok=True)
        for field in results.glob("*.npy"):
            np.save(reference / field.name, np.load(field).astype(np.float32))

    picture: Image.Image = Image.open(min(results.glob(f"{SHOWN.get(example.stem, '*')}.png")))
    picture = draw_grains(results, picture) if example.stem == "grain-growth" else picture.convert("RGB")
    size = PICTURE_WIDTH, PICTURE_WIDTH * picture.height // picture.width
    picture.resize(size, Image.Resampling.LANCZOS).quantize(128).save(PICTURES / f"{example.stem}.png", optimize=True)


if __name__ == "__main__":
    for example in [EXAMPLES / f"{name}.txtpb" for name in sys.argv[1:]] or sorted(EXAMPLES.glob("*.txtpb")):
        if "advection {" not in example.read_text():
            with tempfile.TemporaryDirectory() as folder:
                refresh(example, Path(folder))

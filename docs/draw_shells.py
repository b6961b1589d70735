"""Draws the contact sheets of show.md: python3 docs/draw_shells.py [SKYBURST]

Each tile is a show of one cue over the bay, rendered at the moment that suits it and cropped.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont  # type: ignore

DOCS = Path(__file__).resolve().parent
RATE = 60
BURST_SECONDS = 2  # Time enough for the flight.


class Tile(NamedTuple):
    words: str
    seconds: float  # After the burst.
    top: int = 70  # The crop is a square about the middle, in scene units.
    side: int = 340


TYPES = [
    Tile("Red Peony", 1),
    Tile("Blue Chrysanthemum", 1.1),
    Tile("Green Dahlia", 1),
    Tile("Willow", 3, 90, 380),
    Tile("Brocade", 2),
    Tile("Kamuro", 4.2, 90, 490),
    Tile("Palm", 1.5, 70, 420),
    Tile("Horsetail", 3, 130),
    Tile("Pink Falling Leaves", 3, 110),
    Tile("Lime Crossette", 1.35),
    Tile("Aqua Ring", 1.2),
    Tile("Orange & Blue Saturn", 1.2),
    Tile("Heart", 1.2),
    Tile("Purple Star", 1.2),
    Tile("Yellow & Red Smiley", 1.2),
    Tile("Multi-Color Spiral", 1.2),
    Tile("Green To Purple Ghost", 1.35),
    Tile("Salute", 0.08),
    Tile("Red Comet", 1, 190, 400),
    Tile("Red & Green Mine", 0.7, 250),
    Tile("Gerb", 3, 330, 260),
    Tile("Waterfall", 3, 180, 410),
    Tile("White Strobe", 1.8),
    Tile("Gold Crackle", 2.25),
]
WORDS = [
    Tile("Gold Glitter", 1.3),
    Tile("Silver Peony", 1.1),
    Tile("Purple Peony w/ Lime Pistil", 1.1),
    Tile("Red Ring w/ Silver Tail", -0.3, 190, 400),
    Tile("Blue Peony w/ Pink Mine", -0.7, 190, 400),
    Tile("Red To Blue Peony", 0.9),
    Tile("30mm Orange Peony", 0.7, 0, 600),
    Tile('2" Orange Peony', 0.9, 0, 600),
    Tile('4" Orange Peony', 1.2, 0, 600),
    Tile('6" Orange Peony', 1.4, 0, 600),
    Tile('8" Orange Peony', 1.5, 0, 600),
    Tile('12" Orange Peony', 1.7, 0, 600),
    Tile("30mm 25 Shot 5s Multi Cake", 2.2, 150, 450),
    Tile("50mm 25 Shot Comet Fan", 0.9, 150, 450),
    Tile("50mm 49 Shot 4s Comet Z-Shape", 1.1, 150, 450),
    Tile("50mm 20 Shot Red Comet V-Shape", 1.05, 150, 450),
    Tile("30mm 21 Shot Palm W-Shape", 1, 150, 450),
    Tile('6" Red To Crackle Mum w/ Pistil', 1.5, 0, 440),
]


def render(program: str, tile: Tile, pixels: int, scene: str = "bay") -> Image.Image:
    show = {"cues": [{"at": BURST_SECONDS, "shell": tile.words}]}
    ticks = round((BURST_SECONDS + tile.seconds) * RATE)
    with tempfile.TemporaryDirectory() as folder:
        source, picture = Path(folder, "tile.yaml"), Path(folder, "tile.bmp")
        source.write_text(json.dumps({"version": 1, "include": scene, "show": show}))
        subprocess.run(
            [program, "render", source, "--ticks", str(ticks), "-o", picture], check=True
        )
        box = (540 - tile.side // 2, tile.top, 540 + tile.side // 2, tile.top + tile.side)
        return Image.open(picture).convert("RGB").resize((pixels, pixels), Image.LANCZOS, box)


def sheet(tiles: list[Tile], pictures: list[Image.Image], columns: int) -> Image.Image:
    step = pictures[0].width + 2
    page = Image.new("RGB", (columns * step - 2, -(-len(tiles) // columns) * step - 2), "#202030")
    font = ImageFont.truetype("DejaVuSans.ttf", 13)
    for index, (tile, picture) in enumerate(zip(tiles, pictures)):
        x, y = index % columns * step, index // columns * step
        page.paste(picture, (x, y))
        ImageDraw.Draw(page).text((x + 6, y + 4), tile.words, "#d8dcf0", font)
    return page


def main(program: str = str(DOCS.parent / "build/bin/skyburst")) -> None:
    for name, tiles in [("shell-types", TYPES), ("shell-words", WORDS)]:
        page = sheet(tiles, [render(program, tile, 250) for tile in tiles], 6)
        page.save(DOCS / "images" / f"{name}.jpg", quality=80, subsampling=0, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

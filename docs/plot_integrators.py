#!/usr/bin/env python3
"""Plots one undamped spring under each integrator, from what `skyburst simulate` prints.

Usage: docs/plot_integrators.py [SKYBURST] > docs/images/integrators.svg
"""

import json
import math
import pathlib
import subprocess
import sys
import tempfile

STEPS = 40
STIFFNESS = 0.25  # On a unit mass, so frequency x step is 0.5.
COLORS = {
    "euler": "#d1495b",
    "symplectic": "#00798c",
    "corrected": "#c98a00",
    "implicit": "#6a4fb6",
}
SCENE = f"""\
version: 1
time: ticks
settings:
  integrator: {{default: euler, choices: [{", ".join(COLORS)}]}}
emitters:
  - {{count: 1, generators: [position: [1, 0]]}}
updaters:
  - springs: {{wiring: anchor, stiffness: {STIFFNESS}, integrator: $integrator}}
"""

Point = tuple[float, float]


def swing(program: str, scene: pathlib.Path, integrator: str) -> list[Point]:
    """The position, and the velocity over the frequency, after each step from the start."""
    options = ["--ticks", str(STEPS), "--every", "1", "--set", f"integrator={integrator}"]
    lines = subprocess.check_output([program, "simulate", str(scene), *options]).splitlines()
    bobs = [json.loads(line)["particles"][0] for line in lines]
    return [(1, 0)] + [(bob["x"], bob["dx"] / math.sqrt(STIFFNESS)) for bob in bobs]


def line(points: list[Point], color: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="{width}"/>'


def text(x: float, y: float, words: str, anchor: str = "middle", color: str = "#333") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{color}">{words}</text>'


def energy_panel(swings: dict[str, list[Point]]) -> list[str]:
    def place(step: float, energy: float) -> Point:
        return 70 + step * 9, 200 - 36 * math.log10(energy)

    parts = [text(250, 28, "Energy, as a share of the start"), text(250, 388, "steps")]
    for power in range(-4, 5, 2):
        x, y = place(0, 10**power)
        parts += [line([(x, y), (place(STEPS, 1)[0], y)], "#ddd")]
        parts += [text(x - 8, y + 4, f"{10**power:g}", "end")]
    parts += [text(place(step, 1)[0], 368, str(step)) for step in range(0, STEPS + 1, 10)]
    for name, states in swings.items():
        points = [place(step, x * x + v * v) for step, (x, v) in enumerate(states)]
        x, y = points[-1]
        drop = 10 if name == "implicit" else 3  # It ends just under `corrected`.
        parts += [line(points, COLORS[name], 2), text(x + 6, y + drop, name, "start", COLORS[name])]
    return parts


def phase_panel(swings: dict[str, list[Point]]) -> list[str]:
    parts = [text(700, 28, "Velocity against position"), text(700, 388, "dashed: the exact motion")]
    parts += [line([(540, 200), (860, 200)], "#ddd"), line([(700, 50), (700, 350)], "#ddd")]
    parts += ['<circle cx="700" cy="200" r="72" fill="none" stroke="#555" stroke-dasharray="3"/>']
    for name, states in swings.items():
        shown = [(700 + 72 * x, 200 - 72 * v) for x, v in states if math.hypot(x, v) < 2.2]
        parts.append(line(shown[:14] if name == "symplectic" else shown, COLORS[name], 1.5))
    return parts


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "build/bin/skyburst"
    with tempfile.TemporaryDirectory() as folder:
        scene = pathlib.Path(folder, "spring.yaml")
        scene.write_text(SCENE)
        swings = {name: swing(program, scene, name) for name in COLORS}
    print('<svg xmlns="http://www.w3.org/2000/svg" width="880" height="400" font-size="13"')
    print('     font-family="sans-serif"><rect width="880" height="400" fill="white"/>')
    print(*energy_panel(swings), *phase_panel(swings), "</svg>", sep="\n")


if __name__ == "__main__":
    main()

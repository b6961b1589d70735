version: 1
name: labyrinth
description: Sparks lost in a maze. Press, and a stream finds the shortest way out.
width: 960
height: 600
edges: remove

settings:
  particles:
    default: 1500
    max: 1000000
    help: How many sparks bounce about.
  columns: {default: 27, type: integer, min: 1, max: 200, help: Cells across.}
  rows: {default: 17, type: integer, min: 1, max: 200, help: Cells down.}
  loops: {default: 0, min: 0, max: 1, help: The share of inner walls that are knocked out.}

look:
  sky: "#05081a"
  horizon: "#0b0a22"
  trails: 0.09
  backdrop:
    - shape: glow
      from: [830, 576 - 276 / $rows - 70]
      to: [970, 576 - 276 / $rows + 70]
      color: "#ffb347 55%"

kinds:
  spark:
    radius: min(1.5, max(0.5, 30 / max($columns, $rows)))
  runner:
    radius: min(1.8, max(1, 45 / max($columns, $rows)))
  source:
    color: white
    radius: 3
    tint: [white, white 0%]
    trail:
      - kind: runner
        rate: 260
        inherit_color: true
        generators:
          - lifetime: 120

emitters:
  # All at once, and then as many as find the exit by chance.
  - &sparks
    kind: spark
    count: $particles
    generators:
      - position: [25..899, 25..575]
      - radial: 15..55
      - color: "#1f6fff 50%..#39e6d0 75%"
  - <<: *sparks
    start: 1
    every: 1
    count: min($particles, 1 + $particles / 100)
    limit: $particles

  # Shows what a press does.
  - kind: source
    count: min(1, $particles)
    start: 0.5
    every: 12
    generators:
      - position: [24 + 438 / $columns, 24 + 276 / $rows]
      - color: "#ffa62b"
      - lifetime: 3

updaters:
  - maze:
      kinds: [spark, runner]
      columns: $columns
      rows: $rows
      loops: $loops
      from: [24, 24]
      to: [900, 576]
      color: [127, 147, 216, "min(255, 90 + 6000 / max($columns, $rows))"]
      guides: runner
      speed: ($columns + $rows) / 5..($columns + $rows) / 4

tools:
  stream:
    help: Press to send a stream along the shortest way out.
    cooldown: 0.25
    on_press:
      - kind: source
        count: 1
        generators:
          - hue: -60..70
          - lifetime: 1.5

version: 1
description: A picture holds, flies apart and comes back together.
time: ticks
rate: 50

settings:
  particles:
    default: 40000
    min: 0
    max: 4000000
    help: How many particles the picture is made of.
  image:
    default: ""
    help: A PNG or JPEG file, or a folder of them. Without one, a painted landscape.

look:
  sky: "#0c0c14"
  horizon: "#16141f"
  trails: 0
  materials:
    paint:
      finish: disc

kinds:
  streamer:
    blend: alpha
  pixel:
    blend: alpha
    updaters:
      - scatter:
          after: 75
          flight: 40
          speed: 1..4

# One picture takes 180 ticks: it holds for 75, flies out and back for 80, and holds for the rest.
emitters:
  - kind: pixel
    count: $particles
    every: 180
    generators:
      - picture:
          image: $image
          each: 180
      - lifetime: 179

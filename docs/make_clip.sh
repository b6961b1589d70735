#!/usr/bin/env bash
# Makes the README's clip of the festival's finale.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

../build/bin/skyburst render festival --start 2790 --ticks 3075 --every 3 --size 1280x800 -o - |
    ffmpeg -y -i - -vf crop=1280:750:0:50,scale=680:-2 -c:v libwebp -quality 42 -loop 0 images/festival.webp

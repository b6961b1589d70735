#!/usr/bin/env bash
# Serves a show with a song and a text, with the programs on PATH, on free loopback ports. It needs
# only bash and coreutils, and ends when its standard input does.
set -euo pipefail
cd "$(mktemp -d)"
skyburst render festival --ticks 4s -o song.wav
if ! command -v ffmpeg >/dev/null; then
    [[ $(skyburst render festival -o show.mp4 2>&1 || true) == *ffmpeg* ]]
fi
cat >show.yaml <<'EOF'
version: 1
include: bay
show:
  music: song.wav
  repeat: true
  length: 4
  cues: [{at: 1, text: مرحبا 2027, y: 120}]
EOF
skyburstd --listen 127.0.0.1:0 --room main=show.yaml --state state &
cat >/dev/null
kill $!
wait $!

#!/usr/bin/env bash
# Usage: smoke.sh [--no-page]
# Has the `skyburstd` and `skyburst` on PATH do their main job, in an empty folder. It needs only
# bash and coreutils, so that it runs on a system that has nothing else.
set -euo pipefail
trap 'echo "smoke.sh: line $LINENO failed: $BASH_COMMAND" >&2' ERR

folder=$(mktemp -d)
cd "$folder"
flags=(--listen 127.0.0.1:0 --room main=mirrors --state state)
[[ ${1:-} != --no-page ]] || flags+=(--http off)
exec {output}< <(exec skyburstd "${flags[@]}")
server=$!
trap 'kill "$server" 2>/dev/null || true; wait; rm -rf "$folder"' EXIT

declare -A listening
while [[ -z ${listening[tcp]:-} ]]; do
    read -r -t 60 _ kind address <&"$output"
    listening[$kind]=$address
done

# Prints the server's whole answer, which must be a 200.
fetch() {
    local connection status
    exec {connection}<>"/dev/tcp/${listening[http]/://}"
    printf 'GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' "$1" >&"$connection"
    read -r -t 60 _ status _ <&"$connection"
    [[ $status == 200 ]] && timeout 60 cat <&"$connection"
}

[[ $(skyburst rooms "${listening[tcp]}") == *mirrors* ]]
[[ $(skyburst dump "${listening[tcp]}" --frames 3 --encoding delta) == *'"color"'* ]]
skyburst shot "${listening[tcp]}/fireworks" -o shot.png
[[ $(head -c 4 shot.png) == ?PNG ]]

skyburst scenes >scenes.txt
while read -r scene _; do
    [[ $(skyburst simulate "$scene" --ticks 1 --hash) == *'"hash"'* ]]
done <scenes.txt
skyburst render photo --set image=shot.png --ticks 1 -o photo.bmp
skyburst render mirrors --raytrace --size 64x36 -o mirrors.png

if [[ -n ${listening[http]:-} ]]; then
    [[ $(fetch /r/main) =~ \<script[^\>]*src=\"/?([^\"]+)\" ]]
    fetch "/${BASH_REMATCH[1]}" >script.js
    (($(wc -c <script.js) > 10000))
fi

kill "$server"
wait "$server"
[[ -n $(ls state) ]]
echo "$(skyburstd --version) in $(dirname "$(command -v skyburstd)") works: $(wc -l <scenes.txt) scenes"

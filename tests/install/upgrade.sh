#!/usr/bin/env bash
# Usage: upgrade.sh OLD.deb NEW.deb
# As root, on a throwaway system: makes rooms and a recording with the old package, upgrades it,
# finds them whole, and removes the package.
set -euo pipefail
trap 'echo "upgrade.sh: line $LINENO failed: $BASH_COMMAND" >&2' ERR
export SKYBURST_ADMIN_TOKEN=token-for-the-upgrade SKYBURST_TOKEN=token-for-the-upgrade
state=/var/lib/skyburst
if [[ -e $state ]] || command -v skyburstd >/dev/null; then
    echo "This system has Skyburst or its saves already." >&2 && exit 1
fi
cd "$(mktemp -d)"

install_package() { apt-get install -y -qq --no-install-recommends "$1" >/dev/null; }

start() {
    exec {output}< <(exec skyburstd --listen 127.0.0.1:0 --http off --state "$state")
    server=$!
    read -r -t 60 _ _ address <&"$output"
}

stop() { kill "$server" && wait "$server"; }
trap 'kill "${server:-}" 2>/dev/null || true' EXIT

# Usage: describe FOLDER. A paused room sends a joiner the frame that it stands at.
describe() {
    mkdir "$1"
    for room in mine picture springs; do
        skyburst dump "$address/$room" --frames 1 --encoding plain >"$1/$room.json"
        grep -q '"color"' "$1/$room.json"
    done
    skyburst room source "$address/mine" >"$1/mine.yaml"
    skyburst dump --file night.sky | grep -o '"particles":.*' >"$1/night.json"
}

install_package "$1"
old=$(skyburstd --version)
start
printf '# Mine.\nversion: 1\nemitters: [{count: 500, generators: [position: [9..99, 9], radial: 9]}]\n' >mine.yaml
skyburst render mirrors --size 64x36 -o picture.png
skyburst room create "$address/mine" mine.yaml
skyburst room create "$address/picture" photo --picture picture.png
skyburst room create "$address/springs" springs
skyburst record "$address/main" -o night.sky --seconds 2
for room in mine picture springs; do skyburst room pause "$address/$room"; done
describe before
stop

install_package "$2"
[[ $(skyburstd --version) != "$old" ]]
start
describe after
[[ $(skyburst rooms "$address") == *festival* ]]
skyburst fire "$address/main" --text Upgraded
stop
diff -rq before after

saves=$(cksum "$state"/*)
apt-get purge -y -qq skyburst >/dev/null
[[ ! -e /usr/bin/skyburstd && $(cksum "$state"/*) == "$saves" ]]
echo "The rooms and the recording of $old are whole, and the saves outlast the package"

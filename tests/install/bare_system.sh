#!/usr/bin/env bash
# Usage: [SUITE=bookworm|trixie] bare_system.sh FOLDER [STEP]...
# Tries the last commit on Debian systems that have nothing installed, which is the only way to find
# a package that is used and not named. It needs root, debootstrap, buildah, the network, about 15 GB
# in FOLDER, and a build with its tests here, for the browser. The steps, by default all in order:
#
#   bootstrap  make FOLDER/bare, unless it is there; each other tree starts as a copy of it
#   source     clone from a git URL, have ./run set up and serve, and fire a shell, against the clock
#   test       ./run test there, and see that no service was enabled
#   install    package and install there, delete the clone, and use what was installed
#   package    install that .deb on a bare system, and use it
#   image      build the container's image on a bare system, and use it
#   upgrade    package release 1.0.0, and upgrade from it: see upgrade.sh
#
# To use is to run smoke.sh, and to visit the show of show.sh in this machine's Chromium. That
# leaves a picture in FOLDER.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(git -C "$here" rev-parse --show-toplevel)
folder=$(realpath -m "${1:?name a folder to work in}")
steps=("${@:2}")
((${#steps[@]})) || steps=(bootstrap source test install package image upgrade)
token="token-for-a-bare-system"
variables=(HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/usr/sbin)
# A site whose npm registry has a certificate authority of its own names that in this variable.
[[ -z ${NODE_EXTRA_CA_CERTS:-} ]] || variables+=(NODE_EXTRA_CA_CERTS=/site.pem)

new_tree() {
    rm -rf "${folder:?}/$1"
    cp -a "$folder/bare" "$folder/$1"
    cp "$here"/{smoke,show,upgrade}.sh "$folder/$1/"
}

# Usage: enter TREE COMMAND... Its mounts are private, so they end with it. Binding the tree makes
# its root a mount point, which a test's own mounts need.
enter() {
    mkdir -p "$folder/root"
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount --bind "$0" "$1"; mount -t proc proc "$1/proc"
        mount --rbind /dev "$1/dev"; exec chroot "$@"' "$folder/$1" "$folder/root" \
        env -i "${variables[@]}" "${@:2}"
}

# Runs the script on standard input in a tree.
inside() {
    local script
    script=$(cat)
    enter "$1" bash -euo pipefail -c "$script" </dev/null
}

# Usage: use NAME COMMAND... where COMMAND runs its further arguments on the system to be tried.
use() {
    local address input
    "${@:2}" /smoke.sh </dev/null
    coproc SHOW { "${@:2}" env SKYBURST_ADMIN_TOKEN=$token /show.sh; }
    local show=$!
    input=${SHOW[1]}
    read -r -t 120 _ _ address <&"${SHOW[0]}"
    node "$checkout/build/web/test/visit_show.js" "$address" $token "$folder/$1.png"
    exec {input}>&-
    wait "$show"
}

# What a tree would start at boot. Those left out run once, and systemd does their work itself.
services() {
    find "$folder/$1/etc" \( -path '*/systemd/*.wants/*' -o -path '*/rc?.d/S*' \) \
        ! -name '*x11-common' ! -name '*procps' ! -name '*screen-cleanup' -printf '%f\n' | sort -u
}

step_bootstrap() {
    [[ ! -d $folder/bare ]] || return 0
    debootstrap --variant=minbase "${SUITE:-bookworm}" "$folder/bare"
    echo "127.0.0.1 localhost" >"$folder/bare/etc/hosts" # An installer would have written it.
    [[ -z ${NODE_EXTRA_CA_CERTS:-} ]] || cp "$NODE_EXTRA_CA_CERTS" "$folder/bare/site.pem"
}

step_source() {
    new_tree source
    git clone -q --bare "$checkout" "$folder/source/skyburst.git"
    inside source <<'EOF'
apt-get update -qq
apt-get install -y -qq --no-install-recommends git >/dev/null
git clone -q file:///skyburst.git /skyburst
exec {output}< <(exec /skyburst/run --listen 127.0.0.1:0)
run=$!
trap 'kill "$run"; wait "$run"' EXIT
until [[ ${line:-} =~ \ watch\ (.+) ]]; do read -r line <&"$output"; done
/skyburst/build/bin/skyburst fire "${BASH_REMATCH[1]}" Red Peony
echo "From a bare system to the first shell, by ./run: $SECONDS s"
EOF
}

step_test() {
    inside source <<<'/skyburst/run test'
    local added
    added=$(comm -23 <(services source) <(services bare))
    [[ -z $added ]] || { echo "Setting up enabled these services: $added" && exit 1; }
}

step_install() {
    inside source <<'EOF'
cd /skyburst
./run packages deb
cmake --build build --target package
cmake --install build >/dev/null
mv build/skyburst_*.deb /skyburst.deb
rm -rf /skyburst
EOF
    use install enter source
}

step_package() {
    new_tree package
    cp "$folder/source/skyburst.deb" "$folder/package/"
    inside package <<'EOF'
apt-get update -qq
apt-get install -y -qq --no-install-recommends /skyburst.deb >/dev/null
exec {output}< <(exec skyburstd --listen 127.0.0.1:0 --http off)
trap "kill $!" EXIT
read -r _ _ address <&"$output"
skyburst fire "$address" Red Peony
echo "From a bare system to the first shell, by the package: $SECONDS s"
EOF
    use package enter package
}

step_image() {
    local buildah=(buildah --root "$folder/images" --runroot "$folder/running" --storage-driver vfs)
    local container variable
    export BUILDAH_ISOLATION=chroot
    rm -rf "${folder:?}"/{images,running,clone}
    container=$("${buildah[@]}" from scratch)
    "${buildah[@]}" add -q "$container" "$folder/bare" /
    for variable in "${variables[@]:1}"; do "${buildah[@]}" config --env "$variable" "$container"; done
    "${buildah[@]}" commit -q --rm "$container" bare
    git clone -q "$checkout" "$folder/clone"
    "${buildah[@]}" build --format docker --build-arg BASE=localhost/bare -t skyburst \
        -f "$folder/clone/docker/Dockerfile" "$folder/clone"
    container=$("${buildah[@]}" from localhost/skyburst)
    "${buildah[@]}" copy -q "$container" "$here"/{smoke,show}.sh /
    use image "${buildah[@]}" run "$container" --
    rm -rf "${folder:?}"/{images,running,clone}
}

step_upgrade() {
    inside source <<'EOF'
rm -rf /old
git clone -q file:///skyburst.git /old
cd /old
git checkout -q e8e3f34f8d0ff6624d8ed2e35f6fac280a44ede1
apt-get install -y -qq --no-install-recommends libturbojpeg0-dev >/dev/null
cmake -S . -B build -DSKYBURST_TESTS=OFF >/dev/null
cmake --build build --parallel "$(nproc)" --target package >/dev/null
EOF
    new_tree upgrade
    cp "$folder"/source/old/build/skyburst_*.deb "$folder/upgrade/old.deb"
    cp "$folder/source/skyburst.deb" "$folder/upgrade/new.deb"
    inside upgrade <<<'apt-get update -qq && /upgrade.sh /old.deb /new.deb'
}

for step in "${steps[@]}"; do
    echo "== $step"
    "step_$step"
done
echo "Passed: ${steps[*]}"

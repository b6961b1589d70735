#!/bin/sh
# Usage: manuals.sh SKYBURST SKYBURSTD FOLDER
# Writes a manual page for each program and each of the client's commands, from their --help.
set -eu

client=$1 server=$2 folder=$3
version=$("$client" --version)

# Usage: page NAME SUMMARY SEE_ALSO COMMAND...
page() {
    name=$1 summary=$2 see_also=$3
    shift 3
    help=$("$@" --help)
    printf '%s\n' "$help" |
        awk -v name="$name" -v summary="$summary" -v see_also="$see_also" -v version="$version" \
            -f "$(dirname "$0")/manual.awk" >"$folder/$name.1"
    gzip -9nf "$folder/$name.1"
}

rm -rf "$folder"
mkdir -p "$folder"
commands=$("$client" --help | sed -n '/^Commands:/,/^$/s/^  //p')
printf '%s\n' "$commands" | while read -r command summary; do
    page "skyburst-$command" "$summary" "skyburst skyburstd" "$client" "$command"
done
page skyburstd "Run particle scenes in shared rooms." skyburst "$server"
page skyburst "Watch, record and test particle rooms." \
    "skyburstd $(printf '%s\n' "$commands" | awk '{ printf " skyburst-%s", $1 }')" "$client"

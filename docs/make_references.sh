#!/usr/bin/env bash
# Usage: make_references.sh [PROGRAMS' FOLDER [OUTPUT FOLDER]]
# Writes the three references from the programs' own tables.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
PATH=${1:-$here/../build/bin}:$PATH
output=${2:-$here}

section() { printf "\n## %s\n\n\`\`\`text\n%s\n\`\`\`\n" "$*" "$("$@" --help)"; }

commands() {
    local command
    echo "# Command reference"
    printf "\nEach command's \`--help\`. Installed, they are manual pages too.\n"
    section skyburstd
    section skyburst
    skyburst --help | sed -n '/^Commands:/,/^$/s/^  //p' | while read -r command _; do
        section skyburst "$command"
    done
}

# `skyburst shells` prints a word, its part and its meaning, or the word that it stands for.
shells() {
    echo "# Shell words"
    printf "\nWhat \`skyburst shells\` prints. [Describe a shell](show.md#describe-a-shell) has pictures.\n"
    printf '\n| word | part | meaning | also written |\n|---|---|---|---|\n'
    skyburst shells | awk -F '  +' '
        $3 ~ /^The same as / { others = others (others ? ", " : "") $1; next }
        NR > 1 { print row others " |" }
        { row = "| " $1 " | " $2 " | " $3 " | "; others = "" }
        END { print row others " |" }'
}

skyburst scenes --reference >"$output/scene-reference.md"
commands >"$output/command-reference.md"
shells >"$output/shell-reference.md"

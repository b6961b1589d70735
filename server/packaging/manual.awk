# Turns --help into a manual page. Takes the variables name, summary, see_also and version.
#
#   Usage: ...        the synopsis
#   Heading:          a section
#     term  text      an entry; deeper lines go on with it
#     text            a literal line, such as an example
#   text              a paragraph

function roff(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c == "`" ? "\\(ga" : c)
    }
    return "\\&" out
}

function flush_gap() {
    if (gap) print ".PP"
    gap = 0
}

NR == 1 {
    sub(/\.$/, "", summary)
    printf ".TH %s 1 \"\" \"%s\" \"Skyburst Manual\"\n.nh\n.ad l\n", toupper(name), version
    printf ".SH NAME\n%s \\- %s\n", name, tolower(substr(summary, 1, 1)) substr(summary, 2)
    printf ".SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", roff(substr($0, length("Usage: ") + 1))
    next
}

/^$/ { gap = NR > 2; in_entry = 0; next }

/^[A-Z][^.]*:$/ && (gap || NR == 3) {
    print ".SH " toupper(substr($0, 1, length($0) - 1))
    gap = 0
    next
}

/^          / && in_entry { sub(/^ +/, ""); print roff($0); next }

/^ +-/ || /^ +[^ ].*  [^ ]/ {
    sub(/^ +/, "")
    # A long option and its value may leave only one space before the text.
    split_at = match($0, /^(-., )?--[^ ]+( [^ ]+)?/) ? RLENGTH + 1 : index($0 "  ", "  ")
    print ".TP\n\\fB" roff(substr($0, 1, split_at - 1)) "\\fR"
    $0 = substr($0, split_at)
    sub(/^ +/, "")
    if ($0 != "") print roff($0)
    in_entry = 1
    gap = 0
    next
}

/^ / { flush_gap(); sub(/^ +/, ""); print ".nf\n" roff($0) "\n.fi"; next }

{ gap = gap || in_entry; in_entry = 0; flush_gap(); print roff($0) }

END {
    print ".SH SEE ALSO"
    count = split(see_also, pages, " ")
    for (i = 1; i <= count; i++) print ".BR " pages[i] " (1)" (i < count ? "," : "")
}

#!/bin/sh
# Checks that the C in docs/tutorial.md is in the sources, and that its sessions are true on each tier.
. "$(dirname "$0")/common.sh"
page=$root/docs/tutorial.md

# The page's blocks of one language, each followed by its closing fence.
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "$page" | grep -vx "\`\`\`$1"
}

# A quotation is whole, consecutive lines, with any indentation.
blocks c >quoted || fail "the page quotes no C"
awk '
    { sub(/^ +/, "") }
    FILENAME != "quoted" { sources = sources "\n" $0; next }
    $0 != "```" { block = block "\n" $0; next }
    !index(sources "\n", block "\n") { print "not in the sources:" block; missing = 1 }
    { block = "" }
    END { exit missing }
' "$root"/examples/tutorial/*.[ch] quoted

blocks console | grep -vx '```' >sessions || fail "the page has no sessions"
for tier in $tiers; do
    sed -n 's/^\$ //p' sessions | while IFS= read -r command; do
        printf '$ %s\n' "$command"
        status=0
        TINY_TIER=$tier sh -c "$command" </dev/null >output 2>&1 || status=$?
        cat output
        # A command fails if, and only if, it says why.
        [ "$status" = "$(grep -c '^tiny-[a-z]*: ' output)" ] || echo "exit status $status"
    done >replayed
    diff -u sessions replayed || fail "the sessions differ on the tier $tier"
done

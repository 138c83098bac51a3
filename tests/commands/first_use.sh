#!/bin/sh
# What `keel` says to the mistakes of a new user. The argument is the program.
set -f
keel=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
printf 'func @same(%%x: f64) -> f64 {\n ret %%x\n}\nfunc @one() -> i32 {\n ret 1\n}\n' >two.kir
cp two.kir ./-odd.kir
: >empty.kir
awk 'BEGIN { for (i = 0; i < 500; i++) printf "func @f%d() {\n ret\n}\n", i }' >many.kir
failed=0

# Each case is: the exit code | the arguments | a pattern for all that is printed.
while IFS='|' read -r code arguments expected; do
    # shellcheck disable=SC2086
    output=$("$keel" $arguments 2>&1 <two.kir)
    status=$?
    # shellcheck disable=SC2254
    case "$status $output" in
    "$code "$expected) ;;
    *) echo "keel $arguments: exit code $status, and $output" && failed=1 ;;
    esac
done <<'CASES'
2||keel: a command is missing: use run, test, *, targets?Try 'keel --help'.
2|rn two.kir|keel: there is no command 'rn': use run, test, *
2|image|keel: there is no command 'image': use image info, *, image import?Try*
2|image show x|keel: there is no command 'image show': use image info, *
0|help|usage: keel COMMAND *
0|help run|usage: keel run ?OPTION...? FILE.kir *--tier*
0|image info --help|usage: keel image info FILE?show *
0|targets -h|usage: keel targets?list *
0|run --version|keel [0-9]*
2|run|keel: 'run' needs FILE.kir *Try 'keel run --help'.
2|run -t opt two.kir|keel: 'run' has no option '-t'*
2|run two.kir --tier|keel: --tier needs a value*
2|run --tier O2 two.kir|keel: there is no tier 'O2': use interp, fast or opt*
2|asm --target vax two.kir|keel: this build has no target 'vax': it has *
1|run absent.kir|keel: absent.kir: cannot open: *
1|run empty.kir|keel: empty.kir has no function to run
1|run two.kir|keel: two.kir has no function 'main': name one of same, one
1|run many.kir f|keel: many.kir has no function 'f': name one of f0, f1, *, ...
2|run two.kir same|keel: same (f64) -> f64 takes 1 argument, not 0*
2|run two.kir same x|keel: argument 1: 'x' is not a constant of type f64*
0|run two.kir same -2.5|-2.5
0|run two.kir same -inf|-inf
0|run two.kir same -nan|-nan*
0|run - one|1
0|run -- -odd.kir one|1
CASES
exit "$failed"

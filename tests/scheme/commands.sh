#!/bin/sh
# Tests keel-scheme as a user runs it.
# Usage: commands.sh TEST KEEL KEEL_SCHEME
# The programs run under $KEEL_EMULATOR, if that is set, and on each of $KEEL_TIERS.
set -eu
name=$1 keel=$2 keel_scheme=$3
here=$(cd "$(dirname "$0")" && pwd)
emulator=${KEEL_EMULATOR:-}
tiers=${KEEL_TIERS:-opt fast interp}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: keel-scheme $last: $*"
    tail -n 20 out err
    exit 1
}

# Takes the exit code to expect, then the arguments. The output goes to the files out and err.
# The limits are small, since an emulator pays for each page that is mapped.
exits() {
    expected=$1
    shift
    last=$*
    code=0
    $emulator "$keel_scheme" --heap-limit 8 --stack-limit 8 "$@" >out 2>err || code=$?
    [ "$code" -eq "$expected" ] || fail "exit code $code, expected $expected"
}

prints() {
    printf '%s\n' "$@" | diff - out || fail "that is not the output"
}

complains() {
    for message; do
        grep -qF -- "$message" err || fail "it does not say \`$message\`"
    done
}

agrees() {
    diff "${1%.scm}.out" out || fail "that is not what Guile prints for $1"
}

# A form that is only calls would run without being compiled, so each gets a `let`.
test_programs() {
    for program in "$here"/programs/*.scm; do
        sed 's/^(show /((let () show) /' "$program" >compiled.scm
        for tier in $tiers; do
            exits 0 --tier "$tier" --gc-stress compiled.scm
            agrees "$program"
        done
    done
}

# Each generation changes what the first one's code calls, and makes that code fail.
test_generations() {
    for tier in $tiers; do
        exits 0 --tier "$tier" --gc-stress "$here/world.scm"
        for relocated in f t; do
            position=$([ $relocated = f ] || echo --relocate)
            cp world.img 0.img
            for n in 1 2 3; do
                cat >next.scm <<END
(define (greeting) (list 'generation $n))
(define (added-$n) (list $n $([ $n = 1 ] || echo "(added-$((n - 1)))")))
(remember! (make-string $n #\\x))
(gc)
(show (greet) (added-$n) (recall) (try (lambda () (first-of 5))) (image-relocated?))
(save-image "$n.img")
END
                # shellcheck disable=SC2086
                exits 0 --gc-stress $position --image $((n - 1)).img next.scm
            done
            prints "((hello (generation 3) 4) (3 (2 (1))) (\"xxx\" \"xx\" \"x\" 2.5) (5) #$relocated)"
        done
    done
}

arrives() {
    last="on importing $1"
    $emulator "$keel" image import "$1" --tier "$2" -o arrived.img >out 2>err || fail "it is refused"
    exits 0 --gc-stress --image arrived.img "$here/arrival.scm"
    prints '((hello "héllo" 2) (hello new 3) (-1) (5))' \
        '((1 2 3 4 5 (6 7)) (1 2 3 4 5 (6)) #(-3 #\λ 2.5) (2.5))' '(redefined)'
}

# world.txt is from x86-64. When the primitives or the values' layout change, make it there again:
#     keel-scheme world.scm && keel image export world.img -o world.txt
test_travelling() {
    for tier in $tiers; do
        arrives "$here/world.txt" "$tier"
    done
}

# Each would overflow the stack if it kept even the tier's smallest frames.
test_tail_calls() {
    for tier in $tiers; do
        count=$([ "$tier" = interp ] && echo 32000 || echo 600000)
        cat >tail.scm <<END
(define (ev? n) (cond ((= n 0) #t) (else (od? (- n 1) 1 2 3 4 5))))
(define (od? n a b c d e) (and (not (= n 0)) (or #f (when #t (ev? (- n 1))))))
(define (through f n) (case n ((0) 'done) (else (let ((m (- n 1))) (f f m)))))
(define (applied n) (if (= n 0) 'done (apply applied (list (- n 1)))))
(list (ev? $((2 * count))) (through through $count) (applied $count))
END
        exits 0 --tier "$tier" <tail.scm
        prints '(#t done done)'
    done
}

test_deep_recursion() {
    cat >deep.scm <<'END'
(define (count-down n) (if (= n 0) '() (cons n (count-down (- n 1)))))
(display (length (count-down 1000000)))
(newline)
END
    last=deep.scm
    $emulator "$keel_scheme" --heap-limit 64 deep.scm >out 2>err || fail "the stack is too small"
    prints 1000000
    cat >endless.scm <<'END'
(define (endless n) (+ 1 (endless n)))
(endless 0)
(thread-join (spawn (lambda () (endless 0)) 'diver))
(let grow ((all '())) (grow (cons (make-vector 1000) all)))
'alive
END
    exits 0 <endless.scm
    prints alive
    complains 'error: stack overflow' 'in endless, line 1' '#<thread diver>: stack overflow' \
        'out of memory: the heap'
}

test_errors() {
    cat >errors.scm <<'END'
(define kept 'kept)
(define (square-forever n)
  (square-forever (* n n)))
(square-forever 3)
(do ((n 1 (+ n n))) (#f))
(let loop ((n -1)) (loop (- n (abs n))))
(expt 10 30)
(exact 1e30)
(vector-ref (vector 1) -1)
(+ 1.5 "two")
(/ 1.5 0)
(sqrt -1.0)
(nowhere 1)
(set! nowhere 1)
(kept)
((lambda (a b) a) 1)
(error "custom:" "text" '(1))
(raise 'symbol)
(define saved (call/cc (lambda (k) k)))
(saved 1)
(with-exception-handler list (lambda () (car 0)))
(channel-receive (make-channel))
(let ((ring (list 1))) (set-cdr! ring ring) (length ring))
(%throw 0 0)
kept
END
    sed '4,$s/^([^d].*/(let () &)/' errors.scm >compiled.scm
    for tier in $tiers; do
        exits 0 --tier "$tier" --gc-stress <compiled.scm
        prints kept
        complains '*: fixnum overflow' 'in square-forever, line 3' '+: fixnum overflow' \
            '-: fixnum overflow' 'expt: fixnum overflow' 'exact: fixnum overflow' \
            'vector-ref: expected an index, but got -1' '+: expected a number, but got "two"' \
            '/: division by zero' 'sqrt: the result is not real' 'unbound variable: nowhere' \
            'not a procedure: kept' 'lambda: wrong number of arguments: 1' 'custom: "text" (1)' \
            'nothing handles symbol' 'a continuation can only escape' 'a handler returned' \
            'deadlock' 'length: expected a list, but got (1 1 1' 'unbound variable: %throw'
        [ "$(grep -c '^error' err)" -eq 20 ] || fail "expected 20 errors"
    done
    exits 1 errors.scm
}

# ---- The rest depend on no port, and run on the host alone ----

test_exporting() {
    exits 0 "$here/world.scm"
    $emulator "$keel" image export world.img -o world.txt
    arrives world.txt interp
}

# A definition of a value runs no code of its own, and that of a procedure compiles it alone.
test_definitions() {
    cat >define.scm <<'END'
(define (first-of x) (+ 1 (car x)))
(define (use) (list (chosen 1)))
(define before (compile-count))
(define chosen list)
(define one (use))
(define chosen (car (list vector)))
(list one (use) (- (compile-count) before))
(define + -)
(first-of '(5))
(first-of 5)
END
    exits 0 --gc-stress <define.scm
    prints '(((1)) (#(1)) 0)' -4
    complains 'in first-of, line 1'
}

is_refused() {
    printf '(display 1)\n(define (f)\n  %s)\n' "$1" >bad.scm
    exits 1 bad.scm
    complains "bad.scm:$2"
}

test_syntax_errors() {
    is_refused '(if)' '3: malformed if'
    is_refused '(let ((x)) x)' '3: malformed let'
    is_refused '(lambda (x x) x)' '3: x is bound twice'
    is_refused '(cond (else 1) (2))' '3: else must be the last'
    is_refused '(list (define x 1))' '3: a definition is out of place'
    is_refused '(list 1 . 2)' '3: a call must be a list'
    is_refused '(list when)' '3: when is a keyword'
    is_refused '(list' '2: this list is never closed'
    is_refused '"text' '3: this " is never closed'
    is_refused '1))' '3: unexpected )'
    is_refused '#\bogus' '3: unknown character'
    is_refused '(1 . 2 3)' '3: expected )'
    is_refused 99999999999999999999 '3: 99999999999999999999 does not fit'
}

repeated() {
    head -c "$2" /dev/zero | tr '\0' "$1"
}

test_reader() {
    printf '\357\273\277(write\r\n\t"a\r\nb") ; remark\r(write (quote |c d|))(newline)' >odd.scm
    exits 0 odd.scm
    prints '"a\nb"|c d|'
    nested=$(repeated '(' 200000)$(repeated ')' 200000)
    echo "(write '$nested) (newline)" >nested.scm
    exits 0 --heap-limit 64 --stack-limit 512 nested.scm
    prints "$nested"
    exits 1 nested.scm
    complains 'stack overflow'
    echo "$nested" >nested.scm
    exits 1 --heap-limit 64 --stack-limit 512 nested.scm
    complains 'nested.scm:1: expressions nest more than 10000 deep'
}

# The text has a string over two lines, a line that is continued, and an error whose line is named.
test_files_as_people_save_them() {
    cat >plain.scm <<'END'
(write (list "two
lines" "one \
    line" #\a 'b)) ; remark
(newline)
#| block
|# (car 0) ; last
END
    sed 's/$/\r/' plain.scm >crlf.scm
    tr '\n' '\r' <plain.scm >cr.scm
    printf '\357\273\277' | cat - crlf.scm >marked.scm
    sed 's/^    /\t/; s/ [#;(]/\t&/g' plain.scm >tabs.scm
    head -c -1 plain.scm >unended.scm
    for file in plain crlf cr marked tabs unended; do
        exits 1 $file.scm
        prints '("two\nlines" "one line" #\a b)'
        complains 'in top level, line 6'
    done
}

test_written_data_are_read_back() {
    echo '(write (list (string->symbol "\x1;a") (string->symbol "a\xc;") (quote |a\x0;b|)
        5e-324 .1 1e21 1e23 123456789012345680. .30000000000000004)) (newline)' >write.scm
    exits 0 write.scm
    prints '(|\x1;a| |a\xc;| a�b 5.0e-324 0.1 1.0e21 1.0e23 123456789012345680.0 0.30000000000000004)'
}

# ---- Limits ----

# Writes big.scm: a head, a text COUNT times with each @ as its number and each ^ as the next, and a
# tail. A second text and tail may follow.
big() {
    count=$1
    printf '%s' "$2" >big.scm
    shift 2
    while [ $# -gt 0 ]; do
        seq "$count" | awk -v text="$1" '
            BEGIN { n = split(text, parts, /[@^]/); marks = text; gsub(/[^@^]/, "", marks) }
            { for (i = 1; i < n; i++) printf "%s%d", parts[i], $1 + (substr(marks, i, 1) == "^")
              print parts[n] }' >>big.scm
        printf '%s\n' "$2" >>big.scm
        shift 2
    done
}

# Runs big.scm in 1 GiB and 10 seconds, which a quadratic cost would pass.
capped() {
    [ -z "${KEEL_SANITIZE:-}" ] || { echo "a sanitizer does not fit under the caps" && exit 77; }
    (
        # shellcheck disable=SC3045
        ulimit -d 1048576 && ulimit -t 10
        exits "$1" --tier fast --heap-limit 128 --stack-limit 512 big.scm
    )
    last=$(head -n 2 big.scm)
}

gives() {
    capped 0
    [ "$(cat out)" = "$1" ] || fail "expected $1"
}

test_large_programs_cost_no_more_than_their_size() {
    big 60000 '(define (f y)' '(define x@ y)' 'x1) (display (f 7))'
    gives 7
    big 20000 '(define (f y)' '(define (g@) (+ (g^) 1))' '(define (g20001) y) (g1)) (display (f 7))'
    gives 20007
    big 20000 '(define (f y) (define (g1) y)' '(define (g^) (+ (g@) 1))' '(g20001)) (display (f 7))'
    gives 20007
    big 20000 '(define (f y)' '(define x@ 0)' '' '(set! x@ x^)' '(define x20001 y) x1) (display (f 7))'
    gives 0
    big 30000 '(define (f y)' '(define x@ y) (define (g@) x@)' '(g1)) (display (f 7))'
    gives 7
    big 30000 '(define (f y)' '(define x@ y)' '(lambda ()' 'x@' ')) (display ((f 7)))'
    gives 7
    big 200000 "(display (length '(" 's@' ')))'
    gives 200000
    big 100000 '' '(define v@ @)' '(display v777)'
    gives 777
    big 4000 '(display (let* ((x1 1)' '(x^ (+ x@ 1))' ') x4001))'
    gives 4001
    big 5000 '(define (a) 1) (define (b) 2) (define f a)' '(define (g@) (f))' \
        '(do ((i 0 (+ i 1)) (sum 0 (+ sum (g77)))) ((= i 200000) (display sum))
           (set! f (if (even? i) a b)))'
    gives 300000
}

test_limits_are_named() {
    big 1000001 "'" '(' ''
    capped 1
    complains 'data nest more than 1000000 deep'
    big 300000 '(define (f)' '@' ')'
    capped 1
    complains 'more than 500000 expressions'
    big 2000 '(define (f)' '(lambda (x@)' '(list' 'x@' ')' ')' ')'
    capped 1
    complains 'capture more than 1000000 variables'
    big 10001 '(cond' '(@)' ')'
    capped 1
    complains 'nest more than 10000 deep'
}

# At the prompt, a form that is too much for the stack or the heap ends only itself.
test_compiler_survives_a_small_machine() {
    big 100000 '(define (f y)' '(define x@ y)' 'x1)'
    { tr '\n' ' ' <big.scm && printf "\n'alive\n"; } >typed.scm
    for limit in --heap-limit --stack-limit; do
        exits 0 $limit 256 <typed.scm
        prints alive
        grep -q 'stack overflow\|out of memory' err || fail "there was room after all"
    done
}

test_stress_moves_everything_at_each_allocation() {
    echo '(let ((before (gc-count))) (list 1 2) (make-vector 1) (- (gc-count) before))' >count.scm
    exits 0 --gc-stress <count.scm
    prints 3
    exits 0 <count.scm
    prints 0
}

test_restoring_compiles_nothing() {
    exits 0 "$here/world.scm"
    echo '(write (list (greet) (try fail) (compile-count))) (newline)' >report.scm
    for check in --relocate --trusted; do
        exits 0 $check --image world.img report.scm
        prints '((hello "héllo" 2) (5) 0)'
    done
    echo '(first-of 5)' >fails.scm
    exits 1 --image world.img fails.scm
    complains 'car: expected a pair, but got 5' 'in first-of, line 8' 'in top level, line 1'
    head -c 3000 world.img >cut.img
    exits 1 --image cut.img report.scm
    complains cut.img
}

test_saving_names_unfinished_threads() {
    cat >threads.scm <<'END'
(define inbox (make-channel))
(define waiter (spawn (lambda () (channel-receive inbox)) 'waiter))
(yield)
(save-image "early.img")
(channel-send inbox 'first)
(channel-send inbox 'second)
(thread-join waiter)
(save-image "late.img")
END
    exits 0 <threads.scm
    complains 'save-image: these threads have not finished: #<thread waiter>'
    [ ! -e early.img ] || fail "it saved all the same"
    echo '(list (thread-join waiter) (thread-join (spawn (lambda () (channel-receive inbox)))))' >later.scm
    exits 0 --image late.img <later.scm
    prints '(first second)'
}

# The main thread's place in the queue outlasts its deadlock, and must not use up a wakening.
test_a_send_wakes_the_oldest_receiver() {
    cat >queue.scm <<'END'
(define jobs (make-channel))
(channel-receive jobs)
(define workers (map (lambda (name) (spawn (lambda () (list name (channel-receive jobs))))) '(a b c)))
(yield)
(map (lambda (worker job) (channel-send jobs job) (thread-join worker)) workers '(1 2 3))
END
    exits 0 --gc-stress <queue.scm
    prints '((a 1) (b 2) (c 3))'
}

test_interrupts() {
    last='at the prompt'
    mkfifo typed
    $emulator "$keel_scheme" <typed >out 2>err &
    exec 3>typed
    echo "(define kept 'kept) (define (spin) (spin))" >&3
    count=0
    for loop in '(spin)' '(do () (#f))' '(thread-join (spawn spin))'; do
        count=$((count + 1))
        printf '(begin (display "started\\n" (current-error-port)) %s)\n' "$loop" >&3
        until [ "$(grep -c started err)" -eq $count ]; do sleep 0.02; done
        kill -INT $!
        until [ "$(grep -c interrupted err)" -eq $count ]; do sleep 0.02; done
    done
    echo kept >&3
    exec 3>&-
    wait $! || fail "it did not end well"
    prints kept
}

test_usage() {
    exits 0 --help
    exits 0 --version
    for wrong in --bogus '--tier slow' --image '--heap-limit 1' 'one.scm two.scm'; do
        # shellcheck disable=SC2086
        exits 2 $wrong
    done
    exits 1 missing.scm
    complains missing.scm
    exits 1 <.
    echo '(exit 7)' >exit.scm
    exits 7 exit.scm
}

test_guile_agrees() {
    command -v guile >/dev/null || exit 77
    for program in "$here"/programs/*.scm; do
        last="(Guile) $program"
        guile --no-auto-compile "$here/guile.scm" "$program" >out 2>err || fail "Guile failed"
        agrees "$program"
        exits 0 --gc-stress "$program"
        agrees "$program"
    done
}

"test_$name"

;;; Runs a test program in Guile, with R7RS's names and with keel-scheme's threads.
(use-modules (ice-9 q) ((ice-9 threads) #:prefix os:))
(import (scheme base))

(define spawn os:call-with-new-thread)
(define thread-join os:join-thread)
(define yield os:yield)

(define lock (os:make-mutex))
(define arrival (os:make-condition-variable))
(define make-channel make-q)

(define (channel-send channel item)
  (os:with-mutex lock
    (enq! channel item)
    (os:broadcast-condition-variable arrival)))

(define (channel-receive channel)
  (os:with-mutex lock
    (while (q-empty? channel)
      (os:wait-condition-variable arrival lock))
    (deq! channel)))

;; Guile's evaluator remembers which variable a name meant, so the one that is redefined is made
;; this module's own first.
(define cadr (@ (guile) cadr))

(set-port-encoding! (current-output-port) "UTF-8")
(primitive-load (cadr (command-line)))

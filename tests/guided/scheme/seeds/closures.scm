(define n 0)
(define (next) (set! n (+ n 1)) n)
(define (call f . more) (f))
(list (call next) (next) (lambda (a) n))

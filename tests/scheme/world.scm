;;; A world to save. Its code calls globals and holds constants, and its closures have state.
(define (show . items) (write items) (newline))
(define (try thunk) (guard (e (#t (error-object-irritants e))) (thunk)))

(define count! (let ((count 0)) (lambda () (set! count (+ count 1)) count)))
(define (greeting) "héllo")
(define (greet) (list 'hello (greeting) (count!)))
(define (first-of items) (car items))

(define memory (vector (list 2.5)))
(define (remember! item) (vector-set! memory 0 (cons item (recall))))
(define (recall) (vector-ref memory 0))

(define (wide a b c d e . more) (list a b c d e more))
(define (call-wide f) (f 1 2 3 4 5 6 7))
(define (adder n) (lambda (x) (+ x n)))
(define minus-two (adder -2))
(define mixture (vector -3 #\λ 2.5))

(define (fail) (first-of 5))

(greet)
(save-image "world.img")

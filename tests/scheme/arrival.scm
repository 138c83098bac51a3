;;; Uses world.scm's world on another machine. Old and new code call one another.
(define before (greet))
(define (greeting) 'new)
(show before (greet) (list (minus-two 1)) (try (lambda () (first-of 5))))
(show (call-wide (lambda (a b c d e f g) (list a b c d e (list f g)))) (wide 1 2 3 4 5 6) mixture (recall))
(define car (lambda (pair) 'redefined))
(show (first-of 5))

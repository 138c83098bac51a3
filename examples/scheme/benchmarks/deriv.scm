;;; Symbolic differentiation: symbols, map, and short-lived lists.
(define (deriv e)
  (cond ((not (pair? e)) (if (eq? e 'x) 1 0))
        ((eq? (car e) '+) (cons '+ (map deriv (cdr e))))
        ((eq? (car e) '-) (cons '- (map deriv (cdr e))))
        ((eq? (car e) '*)
         (list '* e (cons '+ (map (lambda (factor) (list '/ (deriv factor) factor)) (cdr e)))))
        (else (error "no rule for" e))))

(define (repeat count)
  (do ((i 0 (+ i 1))
       (result #f (deriv '(+ (* 3 x x) (* a x x) (* b x) 5))))
      ((= i count) result)))

(write (repeat 1000000))
(newline)

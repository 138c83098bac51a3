;; Keeps a million pairs alive, and replaces each ten times.
(define kept (make-vector 1000000 '()))
(do ((i 0 (+ i 1))) ((= i 10000000))
  (vector-set! kept (modulo (* i 7919) 1000000) (cons i i)))
(display (car (vector-ref kept 5)))

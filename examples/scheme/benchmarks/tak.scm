;;; Takeuchi's function: calls with three arguments, some of them tail calls.
(define (tak x y z)
  (if (not (< y x))
      z
      (tak (tak (- x 1) y z) (tak (- y 1) z x) (tak (- z 1) x y))))

(display (tak 32 16 8))
(newline)

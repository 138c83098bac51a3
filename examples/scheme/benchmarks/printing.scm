;; Writes lists, strings and numbers.
(define row (list 1 22 333 'alpha "some text here" #\a (vector 1 2 3) (list 4444 55555)))
(do ((i 1 (+ i 1))) ((= i 50000))
  (write row)
  (display (/ 1. (+ 1 (modulo i 999))))
  (display " a line of plain text")
  (newline))

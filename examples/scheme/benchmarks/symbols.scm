;; Makes 100,000 symbols, and finds each again three times.
(define (symbol-for i) (string->symbol (string-append "s" (number->string i))))
(define known (list->vector (map symbol-for (iota 100000))))
(do ((i 0 (+ i 1))
     (found 0 (let ((n (modulo i 100000)))
                (if (eq? (symbol-for n) (vector-ref known n)) (+ found 1) found))))
    ((= i 300000) (display found)))

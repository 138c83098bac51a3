(define s (string-append "a" (number->string 12 2)))
(list (string-ref s 1) (substring s 1 3) (string->symbol s) (modulo -7 2) (expt 2 9))

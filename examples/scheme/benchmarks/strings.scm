;; Takes a text apart, and puts it together again.
(define text
  (apply string-append (map (lambda (i) (string-append "word" (number->string i) " ")) (iota 1000))))
(define (count-letters s)
  (do ((i 0 (+ i 1))
       (count 0 (if (char-alphabetic? (string-ref s i)) (+ count 1) count)))
      ((= i (string-length s)) count)))
(define (backwards s) (list->string (reverse (string->list s))))
(do ((i 0 (+ i 1))
     (total 0 (+ total (count-letters (backwards (string-upcase text))))))
    ((= i 300) (display total)))

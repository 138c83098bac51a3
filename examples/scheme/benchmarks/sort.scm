;;; A merge sort of lists, by plain recursion and through a closure.
(define (merge-lists a b less?)
  (cond ((null? a) b)
        ((null? b) a)
        ((less? (car b) (car a)) (cons (car b) (merge-lists a (cdr b) less?)))
        (else (cons (car a) (merge-lists (cdr a) b less?)))))

(define (merge-sort items less?)
  (if (or (null? items) (null? (cdr items)))
      items
      (let deal ((rest items) (left '()) (right '()))
        (if (null? rest)
            (merge-lists (merge-sort left less?) (merge-sort right less?) less?)
            (deal (cdr rest) right (cons (car rest) left))))))

(define (scrambled count seed)
  (do ((i 0 (+ i 1))
       (x seed (modulo (+ (* x 1021) 24631) 116640))
       (items '() (cons x items)))
      ((= i count) items)))

(define (repeat count)
  (do ((i 0 (+ i 1))
       (sum 0 (+ sum (list-ref (merge-sort (scrambled 20000 i) (lambda (a b) (< a b))) 10000))))
      ((= i count) sum)))

(display (repeat 40))
(newline)

;;; Builds and walks many binary trees, while a large one stays alive.
(define (make-tree depth)
  (if (= depth 0)
      (cons '() '())
      (cons (make-tree (- depth 1)) (make-tree (- depth 1)))))

(define (size tree)
  (if (null? (car tree)) 1 (+ 1 (size (car tree)) (size (cdr tree)))))

(define (churn depth count)
  (do ((i 0 (+ i 1))
       (sum 0 (+ sum (size (make-tree depth)))))
      ((= i count) sum)))

(define lasting (make-tree 18))
(display (list (churn 4 200000) (churn 10 4000) (churn 16 60) (size lasting)))
(newline)

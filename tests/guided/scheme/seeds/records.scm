(define-record-type p (make x) p? (x x-of set-x!) (y y-of))
(let ((r (make 1))) (set-x! r 2) (list (p? r) (x-of r)))

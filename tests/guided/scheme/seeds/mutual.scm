(letrec ((e? (lambda (n) (or (zero? n) (o? (- n 1)))))
         (o? (lambda (n) (and (> n 0) (e? (- n 1))))))
  (cons (e? 4) o?))

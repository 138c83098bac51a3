(let* ((a 1) (b 2.5))
  (case a ((0 x) 1) ((1) => -) (else 3))
  (cond ((< b a)) ((max a b) => sqrt) (else #f)))

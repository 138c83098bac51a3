;;; A loop on flonums.
(define (escape-time cr ci)
  (let loop ((zr 0.0) (zi 0.0) (steps 0))
    (if (or (= steps 200) (> (+ (* zr zr) (* zi zi)) 4.0))
        steps
        (loop (+ (- (* zr zr) (* zi zi)) cr) (+ (* 2.0 zr zi) ci) (+ steps 1)))))

(define (total size)
  (do ((y 0 (+ y 1))
       (sum 0 (do ((x 0 (+ x 1))
                   (sum sum (+ sum (escape-time (- (/ (* 2.0 x) size) 1.5)
                                                (- (/ (* 2.0 y) size) 1.0)))))
                  ((= x size) sum))))
      ((= y size) sum)))

(display (total 300))
(newline)

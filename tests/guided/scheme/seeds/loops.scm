(do ((i 0 (+ i 1)) (x 1.5 (* x 2))) ((= i 3) (list x i)) (display (/ x 2)))

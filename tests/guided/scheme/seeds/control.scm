(guard (e ((symbol? e) e))
  (dynamic-wind list (lambda () (call/cc (lambda (k) (raise 'up)))) newline))

(let-values (((a . b) (values 1 2)) (c (values)))
  (let*-values (((d) (quotient a 2))) `(1 ,a ,@b #(,d) `(,c))))

;;; The procedures that are written in Scheme.
;;;
;;; Each is found by its name, and compiled, when a program first mentions it. So each is a
;;; `(define (name ...` at the start of a line. A name here always means the library's own.

;;; ---- Control ----

(define (apply procedure . arguments)
  (%apply procedure (%flatten arguments)))

(define (call-with-values producer consumer)
  (%apply consumer (%values->list (producer))))

;;; A thread's extents are a list of what it is within, innermost first:
;;;
;;;     (token . catcher)          a call/cc
;;;     (wind . after)             a dynamic-wind
;;;     (handlers . list)          a change of the exception handlers

(define (%within extent thunk)
  (let ((outer (%extents)))
    (%extents (cons extent outer))
    (let ((result (thunk)))
      (%extents outer)
      result)))

(define (%escape token result)
  (let ((target (assq token (%extents))))
    (unless target
      (error "a continuation can only escape, and only within its own thread"))
    (let unwind ((extents (%extents)))
      (let ((extent (car extents)))
        (%extents (cdr extents))
        (when (eq? (car extent) 'wind)
          ((cdr extent)))
        (if (eq? extent target)
            (%throw (cdr target) result)
            (unwind (cdr extents)))))))

(define (call/cc receiver)
  (define token (list 'escape))
  (define (continuation . results)
    (%escape token (%apply values results)))
  (%catch (lambda (catcher)
            (%within (cons token catcher)
                     (lambda () (receiver continuation))))))

(define (call-with-current-continuation receiver) (call/cc receiver))

(define (dynamic-wind before thunk after)
  (before)
  (let ((result (%within (cons 'wind after) thunk)))
    (after)
    result))

;;; ---- Exceptions ----

(define (%handlers)
  (let ((extent (assq 'handlers (%extents))))
    (if extent (cdr extent) '())))

(define (with-exception-handler handler thunk)
  (%within (cons 'handlers (cons handler (%handlers))) thunk))

(define (%handle object may-return?)
  (let ((handlers (%handlers)))
    (when (null? handlers)
      (%unhandled object))
    (%within (cons 'handlers (cdr handlers))
             (lambda ()
               (let ((result ((car handlers) object)))
                 (if may-return?
                     result
                     (error "a handler returned from raising" object)))))))

(define (raise object) (%handle object #f))

(define (raise-continuable object) (%handle object #t))

(define (%guard body clauses)
  ((call/cc
    (lambda (leave)
      (let ((result (with-exception-handler
                     (lambda (object) (leave (lambda () (clauses object))))
                     body)))
        (lambda () result))))))

;;; ---- Numbers and booleans ----

(define (abs x) (if (< x 0) (- x) (+ x 0)))

(define (square x) (* x x))

(define (1+ x) (+ x 1))

(define (1- x) (- x 1))

(define (truncate-quotient a b) (quotient a b))

(define (truncate-remainder a b) (remainder a b))

(define (floor-remainder a b) (modulo a b))

(define (floor-quotient a b)
  (if (= (modulo a b) (remainder a b)) (quotient a b) (- (quotient a b) 1)))

(define (floor/ a b) (values (floor-quotient a b) (modulo a b)))

(define (truncate/ a b) (values (quotient a b) (remainder a b)))

(define (gcd . numbers)
  (define (of-two a b) (if (= b 0) (abs a) (of-two b (remainder a b))))
  (fold of-two 0 numbers))

(define (lcm . numbers)
  (define (of-two a b) (if (= a 0) 0 (abs (* b (quotient a (gcd a b))))))
  (fold of-two 1 numbers))

(define (nan? x) (not (= x x)))

(define (finite? x) (< -inf.0 x +inf.0))

(define (infinite? x) (= (abs x) +inf.0))

(define (rational? x) (and (number? x) (finite? x)))

;; The flonum's root may be one too large.
(define (exact-integer-sqrt n)
  (let* ((near (exact (floor (sqrt n))))
         (root (if (and (> near 0) (> near (quotient n near))) (- near 1) near)))
    (values root (- n (* root root)))))

(define (boolean? x) (or (eq? x #t) (eq? x #f)))

(define (boolean=? first . others)
  (for-each (lambda (x) (unless (boolean? x) (error "boolean=?: expected a boolean, but got" x)))
            (cons first others))
  (not (memq (not first) others)))

(define (symbol=? . symbols) (%apply string=? (%map symbol->string symbols)))

;;; ---- Lists ----

(define (reverse items)
  (do ((rest items (cdr rest))
       (result '() (cons (car rest) result)))
      ((null? rest) result)))

(define (list-tail items count)
  (if (= count 0) items (list-tail (cdr items) (- count 1))))

(define (list-ref items index) (car (list-tail items index)))

(define (list-set! items index item) (set-car! (list-tail items index) item))

(define (last-pair items)
  (if (pair? (cdr items)) (last-pair (cdr items)) items))

(define (list-copy items)
  (let copy ((rest items) (reversed '()))
    (if (pair? rest)
        (copy (cdr rest) (cons (car rest) reversed))
        (fold cons rest reversed))))

(define (make-list count . fill)
  (vector->list (%apply make-vector (cons count fill))))

(define (iota count . options)
  (let ((start (if (null? options) 0 (car options)))
        (step (if (< (length options) 2) 1 (cadr options))))
    (do ((i (- count 1) (- i 1))
         (result '() (cons (+ start (* i step)) result)))
        ((< i 0) result))))

(define (fold combine initial items)
  (do ((rest items (cdr rest))
       (result initial (combine (car rest) result)))
      ((null? rest) result)))

(define (filter keep? items)
  (reverse (fold (lambda (item kept) (if (keep? item) (cons item kept) kept)) '() items)))

;; The first items of each list, the second, and so on to the end of the shortest.
(define (%rows lists)
  (do ((rests lists (%map cdr rests))
       (rows '() (cons (%map car rests) rows)))
      ((memq '() rests) (reverse rows))))

(define (%map procedure items)
  (let ((head (cons #f '())))
    (let extend ((last head) (rest items))
      (if (null? rest)
          (cdr head)
          (let ((pair (cons (procedure (car rest)) '())))
            (set-cdr! last pair)
            (extend pair (cdr rest)))))))

(define (map procedure items . others)
  (if (null? others)
      (%map procedure items)
      (%map (lambda (row) (%apply procedure row)) (%rows (cons items others)))))

(define (for-each procedure items . others)
  (if (null? others)
      (do ((rest items (cdr rest))) ((null? rest))
        (procedure (car rest)))
      (for-each (lambda (row) (%apply procedure row)) (%rows (cons items others)))))

(define (memq item items)
  (and (not (null? items))
       (if (eq? item (car items)) items (memq item (cdr items)))))

(define (assq key entries)
  (and (not (null? entries))
       (if (eq? key (caar entries)) (car entries) (assq key (cdr entries)))))

(define (memv item items)
  (if (%flonum? item) (member item items eqv?) (memq item items)))

(define (assv key entries)
  (if (%flonum? key) (assoc key entries eqv?) (assq key entries)))

(define (member item items . test)
  (let search ((rest items))
    (cond ((null? rest) #f)
          ((if (null? test) (equal? item (car rest)) ((car test) item (car rest))) rest)
          (else (search (cdr rest))))))

(define (assoc key entries . test)
  (let search ((rest entries))
    (cond ((null? rest) #f)
          ((if (null? test) (equal? key (caar rest)) ((car test) key (caar rest))) (car rest))
          (else (search (cdr rest))))))

;; A stable merge sort, of a list or a vector.
(define (sort items less?)
  (define (merge! a b)
    (let ((head (cons #f '())))
      (let extend ((last head) (a a) (b b))
        (cond ((null? a) (set-cdr! last b) (cdr head))
              ((null? b) (set-cdr! last a) (cdr head))
              ((less? (car b) (car a)) (set-cdr! last b) (extend b a (cdr b)))
              (else (set-cdr! last a) (extend a (cdr a) b))))))
  (define (sort-first rest count)
    (if (< count 2)
        (if (= count 0) '() (list (car rest)))
        (let ((half (quotient count 2)))
          (merge! (sort-first rest half) (sort-first (list-tail rest half) (- count half))))))
  (if (vector? items)
      (list->vector (sort (vector->list items) less?))
      (sort-first items (length items))))

;;; ---- Vectors ----

(define (list->vector items)
  (do ((result (make-vector (length items)))
       (rest items (cdr rest))
       (i 0 (+ i 1)))
      ((null? rest) result)
    (vector-set! result i (car rest))))

;; Stores the items of a list from `start` on.
(define (%store! store! target size start items)
  (when (> (+ start (length items)) size)
    (error "there is no room to copy to index" start))
  (do ((rest items (cdr rest)) (i start (+ i 1))) ((null? rest))
    (store! target i (car rest))))

(define (%fill! store! target size item range)
  (let ((end (if (< (length range) 2) size (cadr range))))
    (do ((i (if (null? range) 0 (car range)) (+ i 1))) ((>= i end))
      (store! target i item))))

(define (vector-fill! target item . range)
  (%fill! (lambda (v i x) (vector-set! v i x)) target (vector-length target) item range))

(define (vector-copy! target start source . range)
  (%store! vector-set! target (vector-length target) start (apply vector->list source range)))

(define (vector-append . vectors)
  (list->vector (%apply append (%map vector->list vectors))))

(define (vector-map procedure . vectors)
  (list->vector (apply map procedure (%map vector->list vectors))))

(define (vector-for-each procedure . vectors)
  (apply for-each procedure (%map vector->list vectors)))

(define (vector->string . arguments) (list->string (%apply vector->list arguments)))

(define (string->vector . arguments) (list->vector (%apply string->list arguments)))

;;; ---- Strings and characters ----

(define (list->string characters)
  (let ((result (make-string (length characters))))
    (%store! string-set! result (string-length result) 0 characters)
    result))

(define (string->list text . range)
  (let ((part (apply string-copy text range)))
    (do ((i (- (string-length part) 1) (- i 1))
         (result '() (cons (string-ref part i) result)))
        ((< i 0) result))))

(define (string . characters) (list->string characters))

(define (string-fill! target item . range)
  (%fill! string-set! target (string-length target) item range))

(define (string-copy! target start source . range)
  (%store! string-set! target (string-length target) start (apply string->list source range)))

(define (string-map procedure . texts)
  (list->string (apply map procedure (%map string->list texts))))

(define (string-for-each procedure . texts)
  (apply for-each procedure (%map string->list texts)))

(define (string-upcase text) (string-map char-upcase text))

(define (string-downcase text) (string-map char-downcase text))

(define (string-ci=? . texts) (%apply string=? (%map string-downcase texts)))

(define (char-ci=? . characters) (%apply char=? (%map char-downcase characters)))

(define (digit-value character)
  (and (char-numeric? character) (- (char->integer character) (char->integer #\0))))

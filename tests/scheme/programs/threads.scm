;;; Green threads and channels. Nothing here depends on the order in which threads run.
(define (show . items) (write items) (newline))

(define (stage from change)
  (let ((to (make-channel)))
    (spawn (lambda ()
             (let loop ((item (channel-receive from)))
               (channel-send to (and item (change item)))
               (when item (loop (channel-receive from))))))
    to))
(define source (make-channel))
(define sink (stage (stage source (lambda (x) (* x 1.5))) list))
(for-each (lambda (x) (channel-send source x)) '(1 2 3 #f))
(show (let drain ()
        (let ((item (channel-receive sink)))
          (if item (cons item (drain)) '()))))

;; Each thread's frames hold objects while the others allocate.
(define (build n) (if (= n 0) '() (let ((cell (list n))) (yield) (cons cell (build (- n 1))))))
(show (map thread-join (map (lambda (n) (spawn (lambda () (build n)))) '(1 2 3))))

;; Only preemption ends these loops.
(define turn 'thread)
(define spinner
  (spawn (lambda ()
           (set! turn 'main)
           (let spin () (unless (eq? turn 'finish) (spin)))
           'finished)))
(let spin () (unless (eq? turn 'main) (spin)))
(set! turn 'finish)
(show (thread-join spinner))

;; Handlers belong to a thread.
(show (guard (e (#t 'wrong))
        (thread-join (spawn (lambda () (guard (e (#t (list 'caught e))) (yield) (raise 'mine)))))))

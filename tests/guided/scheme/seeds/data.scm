; remark
'(#t #\a #\x3bb #\space "a\n\x41;\
 b" |c d| -1e3 #xff +inf.0 [x . y] #(1) #;no #|z|#)

;; Each function runs with its own instance's memory, however it is reached, and sees that memory
;; where it is now, however it grew.
(module $owner
  (memory (export "memory") 1)
  (global (export "reference") funcref (ref.func $peek))
  (data (i32.const 0) "\2a")
  (func $peek (export "peek") (result i32) (i32.load8_u (i32.const 0)))
  (func (export "give") (result funcref) (ref.func $peek))
  (func (export "grow") (drop (memory.grow (i32.const 40)))))
(register "owner" $owner)

;; A funcref comes in as a result, as a global, and as an import. The table is private each time.
(module
  (import "owner" "give" (func $give (result funcref)))
  (memory 1) (data (i32.const 0) "\07") (table 1 funcref)
  (func (export "both") (result i32 i32)
    (table.set 0 (i32.const 0) (call $give))
    (call_indirect (result i32) (i32.const 0)) (i32.load8_u (i32.const 0))))
(assert_return (invoke "both") (i32.const 42) (i32.const 7))

(module
  (import "owner" "reference" (global $reference funcref))
  (memory 1) (data (i32.const 0) "\07") (table 1 funcref)
  (func (export "both") (result i32 i32)
    (table.set 0 (i32.const 0) (global.get $reference))
    (call_indirect (result i32) (i32.const 0)) (i32.load8_u (i32.const 0))))
(assert_return (invoke "both") (i32.const 42) (i32.const 7))

(module
  (import "owner" "peek" (func $peek (result i32)))
  (memory 1) (data (i32.const 0) "\07") (table funcref (elem $peek))
  (func (export "both") (result i32 i32)
    (call_indirect (result i32) (i32.const 0)) (i32.load8_u (i32.const 0))))
(assert_return (invoke "both") (i32.const 42) (i32.const 7))

(module
  (import "owner" "memory" (memory 1))
  (import "owner" "grow" (func $grow_there))
  (func $grow_here (drop (memory.grow (i32.const 100))))
  (func (export "after_growth") (result i32 i32 i32)
    (i32.store8 (i32.const 1) (i32.const 5))
    (call $grow_there)
    (i32.store8 (i32.const 2000000) (i32.const 6))
    (call $grow_here)
    (i32.load16_u (i32.const 0)) (i32.load8_u (i32.const 2000000)) (memory.size)))
(assert_return (invoke "after_growth") (i32.const 0x052a) (i32.const 6) (i32.const 141))
(assert_return (invoke $owner "peek") (i32.const 42))

;; Names that differ only after a NUL are different names.
(module
  (func (export "a\00b") (result i32) (i32.const 1))
  (func (export "a\00c") (result i32) (i32.const 2))
  (func (export "a") (result i32) (i32.const 3)))
(assert_return (invoke "a\00b") (i32.const 1))
(assert_return (invoke "a\00c") (i32.const 2))
(assert_return (invoke "a") (i32.const 3))

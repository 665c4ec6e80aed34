; Atomic updates of an `i64`.
; flags: -mattr=+a

define i64 @xchg(ptr %p, i64 %x) {
  %r = atomicrmw xchg ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @add(ptr %p, i64 %x) {
  %r = atomicrmw add ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @and(ptr %p, i64 %x) {
  %r = atomicrmw and ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @or(ptr %p, i64 %x) {
  %r = atomicrmw or ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @xor(ptr %p, i64 %x) {
  %r = atomicrmw xor ptr %p, i64 %x seq_cst
  ret i64 %r
}

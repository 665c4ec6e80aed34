; Atomic minimum and maximum of an `i64`.
; flags: -mattr=+a

define i64 @min(ptr %p, i64 %x) {
  %r = atomicrmw min ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @max(ptr %p, i64 %x) {
  %r = atomicrmw max ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @umin(ptr %p, i64 %x) {
  %r = atomicrmw umin ptr %p, i64 %x seq_cst
  ret i64 %r
}

define i64 @umax(ptr %p, i64 %x) {
  %r = atomicrmw umax ptr %p, i64 %x seq_cst
  ret i64 %r
}

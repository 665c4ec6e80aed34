; Atomic updates of an `i32`.
; flags: -mattr=+a

define i32 @xchg(ptr %p, i32 signext %x) {
  %r = atomicrmw xchg ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @add(ptr %p, i32 signext %x) {
  %r = atomicrmw add ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @and(ptr %p, i32 signext %x) {
  %r = atomicrmw and ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @or(ptr %p, i32 signext %x) {
  %r = atomicrmw or ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @xor(ptr %p, i32 signext %x) {
  %r = atomicrmw xor ptr %p, i32 %x seq_cst
  ret i32 %r
}

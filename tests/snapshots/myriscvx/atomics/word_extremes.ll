; Atomic minimum and maximum of an `i32`.
; flags: -mattr=+a

define i32 @min(ptr %p, i32 signext %x) {
  %r = atomicrmw min ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @max(ptr %p, i32 signext %x) {
  %r = atomicrmw max ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @umin(ptr %p, i32 signext %x) {
  %r = atomicrmw umin ptr %p, i32 %x seq_cst
  ret i32 %r
}

define i32 @umax(ptr %p, i32 signext %x) {
  %r = atomicrmw umax ptr %p, i32 %x seq_cst
  ret i32 %r
}

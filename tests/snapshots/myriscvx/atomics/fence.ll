; An acquiring load is followed by a fence.
; flags: -mattr=+a
; has: fence

define i64 @acquire(ptr %p) {
  %r = load atomic i64, ptr %p acquire, align 8
  ret i64 %r
}

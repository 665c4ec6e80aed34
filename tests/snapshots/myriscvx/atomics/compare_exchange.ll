; Compare-and-exchange stays one instruction until registers are allocated.
; flags: -mattr=+a

define i32 @exchange_i32(ptr %p, i32 %old, i32 %new) {
  %a = cmpxchg ptr %p, i32 %old, i32 %new acq_rel acquire
  %r = extractvalue {i32, i1} %a, 0
  ret i32 %r
}

define i64 @exchange_i64(ptr %p, i64 %old, i64 %new) {
  %a = cmpxchg ptr %p, i64 %old, i64 %new acq_rel acquire
  %r = extractvalue {i64, i1} %a, 0
  ret i64 %r
}

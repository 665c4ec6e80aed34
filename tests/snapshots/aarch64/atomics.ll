; Orderings choose among the acquiring and releasing accesses.
; flags: -march=aarch64
; stages: assembly
; has: ldar stlr ldaxr stlxr ldxrb dmb

define i32 @ordered(ptr %p) {
  store atomic i32 1, ptr %p release, align 4
  fence acquire
  %r = load atomic i32, ptr %p seq_cst, align 4
  ret i32 %r
}

define i8 @relaxed(ptr %p, i8 %x) {
  %r = atomicrmw add ptr %p, i8 %x monotonic
  ret i8 %r
}

define i64 @exchanged(ptr %p, i64 %x, i64 %y) {
  %s = cmpxchg ptr %p, i64 %x, i64 %y seq_cst seq_cst
  %r = extractvalue { i64, i1 } %s, 0
  ret i64 %r
}

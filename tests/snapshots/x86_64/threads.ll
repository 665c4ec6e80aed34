; Each model of thread-local storage, and the atomics that are one instruction.
; flags: -march=x86-64 -relocation-model=static
; flags: -march=x86-64 -relocation-model=pic

@own = dso_local thread_local global i32 0
@other = external thread_local global i32

define i32 @both() {
  %x = load i32, ptr @own
  %y = load i32, ptr @other
  %r = add i32 %x, %y
  ret i32 %r
}

define i64 @count(ptr %p) {
  %r = atomicrmw add ptr %p, i64 1 seq_cst
  ret i64 %r
}

define i8 @claim(ptr %p, i8 %old, i8 %new) {
  %pair = cmpxchg ptr %p, i8 %old, i8 %new acq_rel acquire
  %r = extractvalue { i8, i1 } %pair, 0
  ret i8 %r
}

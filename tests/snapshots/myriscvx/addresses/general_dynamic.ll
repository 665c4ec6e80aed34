; The dynamic linker finds this thread-local variable.
; flags: -relocation-model=pic

@t = external thread_local global i64

define ptr @address() {
  %r = call ptr @llvm.threadlocal.address(ptr @t)
  ret ptr %r
}

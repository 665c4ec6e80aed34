; The offset of this thread-local variable is in the global offset table.
; flags: -relocation-model=pic

@t = external thread_local(initialexec) global i64

define ptr @address() {
  %r = call ptr @llvm.threadlocal.address(ptr @t)
  ret ptr %r
}

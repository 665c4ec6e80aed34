; A thread-local variable of the executable is at a fixed offset from the thread pointer.

@t = thread_local(localexec) global i64 0

define ptr @address() {
  %r = call ptr @llvm.threadlocal.address(ptr @t)
  ret ptr %r
}

define i64 @read() {
  %a = call ptr @llvm.threadlocal.address(ptr @t)
  %r = load i64, ptr %a
  ret i64 %r
}

define ptr @thread() {
  %r = call ptr @llvm.thread.pointer()
  ret ptr %r
}

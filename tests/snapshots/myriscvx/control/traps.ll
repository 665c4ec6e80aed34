; The two kinds of trap.
; has: unimp, ebreak

define void @stop() {
  call void @llvm.trap()
  unreachable
}

define void @debug() {
  call void @llvm.debugtrap()
  ret void
}

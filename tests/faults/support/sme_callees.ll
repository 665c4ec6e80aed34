; A callee that needs streaming mode is refused at its call, and one that suits either mode is not.
; RUN: sed /INDIRECT/d "$F" >a.ll; $LLC -march=aarch64 a.ll
; RUN: fails $LLC -march=aarch64 "$F" -o case.s; grep aarch64_pstate_sm_enabled errors

declare void @unused() "aarch64_pstate_sm_enabled"
declare void @either() "aarch64_pstate_sm_compatible"

define void @f(ptr %p) {
  call void @either()
  call void %p() "aarch64_pstate_sm_enabled" ; INDIRECT
  ret void
}

; A refused feature that a later word turns off is no error, and one in -mattr is.
; RUN: $LLC -march=x86-64 -mattr=-seses "$F" -o case.s
; RUN: fails $LLC -march=x86-64 "$F" -o case.s; grep -F '`+seses`' errors; grep -F ':8' errors
; RUN: fails $LLC -march=x86-64 -mattr=-seses,+RETPOLINE "$F" -o case.s; grep -F '`+retpoline`' errors
; RUN: $LLC -march=x86-64 -mattr=-seses,+avx2 "$F" -o case.s 2>messages; lacks . messages

; The definition is on line 8.
define void @f() "target-features"="+retpoline,+seses,-retpoline" {
  ret void
}

; A variable with !associated stays or goes with the global that it names (LangRef, "associated" metadata).
; RUN: $LLC -data-sections -filetype=obj "$F" -o a.o; ld.lld-22 --gc-sections a.o -o a; grep -a KEPT a; lacks GONE a
; RUN: $LLC -data-sections "$F" -o a.s; llvm-mc-22 -filetype=obj a.s -o a.o; ld.lld-22 --gc-sections a.o -o a; grep -a KEPT a; lacks GONE a
; RUN: $LLC -data-sections "$F" -o a.s; as a.s -o a.o; ld.lld-22 --gc-sections a.o -o a; grep -a KEPT a; lacks GONE a
; RUN: $LLC -data-sections "$F" -o a.s; $LLC as -march=x86-64 a.s -o a.o; ld.lld-22 --gc-sections a.o -o a; grep -a KEPT a; lacks GONE a

target triple = "x86_64-unknown-linux-gnu"

@about_used = private constant [4 x i8] c"KEPT", section "records", !associated !0
@about_unused = private constant [4 x i8] c"GONE", section "records", !associated !1
@about_absent = private constant i8 1, section "records", !associated !2
@used = private global i32 1
@unused = internal global i32 2
@absent = external global i32

define ptr @_start() {
  ret ptr @used
}

!0 = !{ptr @used}
!1 = !{ptr @unused}
!2 = !{ptr @absent}

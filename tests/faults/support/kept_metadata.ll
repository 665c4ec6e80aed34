; What the object file needs survives both readers and the printer.
; RUN: llvm-as-22 "$F" -o a.bc; for input in "$F" a.bc; do $LLC -march=x86-64 -stop-before=nrvo "$input" -o out.ll; llvm-as-22 out.ll; for part in '!associated !{ptr @kept}' '!exclude' 'dso_local_equivalent @f' 'no_cfi @f' 'uwtable(sync)' '!{i32 1, i32 2}' '!{!"m"}' '!{!"cc -O2"}' '!{!"key", !"value"}'; do grep -F "$part" out.ll; done; done

@kept = global i8 0
@note = global [2 x ptr] [ptr dso_local_equivalent @f, ptr no_cfi @f], section "notes", !associated !0
@aside = private constant i8 0, section "aside", !exclude !{}

define void @f() uwtable(sync) !func_sanitize !1 {
  ret void
}

!llvm.dependent-libraries = !{!2}
!llvm.commandline = !{!3}
!llvm.linker.options = !{!4}
!0 = !{ptr @kept}
!1 = !{i32 1, i32 2}
!2 = !{!"m"}
!3 = !{!"cc -O2"}
!4 = !{!"key", !"value"}

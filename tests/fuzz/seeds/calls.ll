%big = type { i64, [3 x i32], double }

declare void @fill(ptr sret(%big), ptr byval(%big), ...)
declare i32 @personality(...)

define void @make(ptr noalias sret(%big) %out, i32 %n, ...) uwtable personality ptr @personality {
  %local = alloca %big, align 8
  %list = alloca ptr, i32 %n
  call void @llvm.lifetime.start.p0(ptr %local)
  call void @llvm.va_start.p0(ptr %list)
  %next = va_arg ptr %list, i64
  invoke void (ptr, ptr, ...) @fill(ptr sret(%big) %local, ptr byval(%big) %list, i64 %next)
      to label %done unwind label %pad
done:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %local, i64 32, i1 false)
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %caught
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}

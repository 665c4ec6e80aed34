target triple = "aarch64-unknown-linux-gnu"

@count = external thread_local global i64

declare void @take([2 x double], i128, ...)

define i32 @step(ptr %p, i64 %i, <4 x i32> %v, double %x) {
  %at = getelementptr i32, ptr %p, i64 %i
  %item = load i32, ptr %at
  %doubled = add <4 x i32> %v, %v
  store <4 x i32> %doubled, ptr %p
  %masked = and i32 %item, 255
  %less = fcmp olt double %x, 1.0
  br i1 %less, label %call, label %done
call:
  %old = atomicrmw xchg ptr @count, i64 %i acq_rel
  call void ([2 x double], i128, ...) @take([2 x double] zeroinitializer, i128 5, i64 %old)
  br label %done
done:
  %chosen = select i1 %less, i32 %masked, i32 7
  ret i32 %chosen
}

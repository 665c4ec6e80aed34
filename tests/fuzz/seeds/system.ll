$shared = comdat any

@shared = linkonce_odr global { i16, ptr } { i16 7, ptr getelementptr (i8, ptr @text, i64 1) }, comdat
@text = private unnamed_addr constant [3 x i8] c"hi\00"
@own = thread_local(initialexec) global i32 0, section ".tbss.own", align 4
@other = weak alias i16, ptr @shared
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @count, ptr null }]

define i32 @count(ptr %to) "target-features"="+a" {
  %mine = call ptr @llvm.threadlocal.address.p0(ptr @own)
  %old = atomicrmw add ptr %mine, i32 1 seq_cst
  %swap = cmpxchg ptr @other, i16 1, i16 2 acquire monotonic
  %sum = call i32 asm sideeffect "addi $0, $1, $2", "=r,r,i,~{memory}"(i32 %old, i32 3)
  store volatile ptr blockaddress(@count, %done), ptr %to
  indirectbr ptr %to, [label %done]
done:
  ret i32 %sum
}

; What may be assumed of memory, and what may not.

@flag = external global i32
declare void @unknown()
declare void @keep(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @may_throw() memory(none)

define i32 @other_types_do_not_overlap(ptr %p, ptr %q) {
  ; has: ret i32 1
  store i32 1, ptr %p, !tbaa !4
  store float 0.0, ptr %q, !tbaa !5
  %r = load i32, ptr %p, !tbaa !4
  ret i32 %r
}

define i32 @a_char_overlaps_everything(ptr %p, ptr %q) {
  ; has: load i32
  store i32 1, ptr %p, !tbaa !4
  store i8 0, ptr %q, !tbaa !6
  %r = load i32, ptr %p, !tbaa !4
  ret i32 %r
}

define i32 @other_fields_do_not_overlap(ptr %p, ptr %q) {
  ; has: ret i32 1
  store i32 1, ptr %p, !tbaa !8
  store i32 2, ptr %q, !tbaa !9
  %r = load i32, ptr %p, !tbaa !8
  ret i32 %r
}

define i32 @a_field_overlaps_its_type(ptr %p, ptr %q) {
  ; has: load i32
  store i32 1, ptr %p, !tbaa !9
  store i32 2, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !9
  ret i32 %r
}

define i8 @memory_that_changes_its_type_is_read_again(ptr %p, ptr %q) {
  ; has: load i8
  store i32 1, ptr %p, !tbaa !4
  store float 0.0, ptr %q, !tbaa !5
  %r = load i8, ptr %p, !tbaa !6
  ret i8 %r
}

define void @volatile_accesses_stay(ptr %p) {
  ; has: load volatile i32
  ; has: store volatile i32 1
  ; has: store volatile i32 2
  %local = alloca i32
  store volatile i32 1, ptr %local
  store volatile i32 2, ptr %local
  %unused = load volatile i32, ptr %p
  ret void
}

define i32 @an_acquire_forgets_shared_memory(ptr %p) {
  ; lacks: ret i32 1
  store i32 1, ptr %p, !tbaa !4
  %seen = load atomic float, ptr @flag acquire, align 4, !tbaa !5
  %r = load i32, ptr %p, !tbaa !4
  ret i32 %r
}

define void @a_release_publishes_a_store(ptr %p) {
  ; has: store i32 1
  store i32 1, ptr %p
  fence release
  store i32 2, ptr %p
  ret void
}

define void @a_loop_waits_for_an_atomic() {
  ; has: br i1 %is_zero, label %loop
  br label %loop
loop:
  %seen = load atomic i32, ptr @flag monotonic, align 4
  %is_zero = icmp eq i32 %seen, 0
  br i1 %is_zero, label %loop, label %done
done:
  ret void
}

define i32 @a_call_cannot_reach_a_private_local(i64 %i) {
  ; has: ret i32 1
  %local = alloca [4 x i32]
  %element = getelementptr i32, ptr %local, i64 %i
  store i32 1, ptr %element
  call void @unknown()
  %r = load i32, ptr %element
  ret i32 %r
}

define i32 @a_call_can_reach_one_that_has_escaped() {
  ; has: load i32
  %local = alloca i32
  call void @keep(ptr %local)
  store i32 1, ptr %local
  call void @unknown()
  %r = load i32, ptr %local
  ret i32 %r
}

define void @an_exception_shows_a_store(ptr noalias %p) {
  ; has: store i32 1
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}

define void @an_overwritten_store_goes(ptr %p) {
  ; lacks: store i32 1
  store i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}

define internal i32 @restricted(ptr noalias %p, ptr noalias %q) {
  ; removed
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 0
}

define i32 @noalias_ends_with_its_call(ptr %p, ptr %q) {
  ; has: load i32
  call i32 @restricted(ptr %p, ptr @flag)
  store i32 3, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @a_load_is_not_hoisted_past_its_guard(ptr %p, i32 %n) {
  ; has: label %guarded
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %sum = phi i32 [0, %entry], [%total, %latch]
  %exists = icmp ne ptr %p, null
  br i1 %exists, label %guarded, label %latch
guarded:
  %x = load i32, ptr %p
  br label %latch
latch:
  %term = phi i32 [%x, %guarded], [%i, %loop]
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %total
}

define void @no_tail_call_can_reach_the_frame() {
  ; lacks: tail call
  %local = alloca i32
  call void @keep(ptr %local)
  call void @unknown()
  ret void
}

define void @nor_follows_setjmp() {
  ; lacks: tail call
  call i32 @setjmp(ptr @flag)
  call void @unknown()
  ret void
}

define void @any_other_is_marked() {
  ; has: tail call void @unknown
  call void @unknown()
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{!"point", !2, i64 0, !2, i64 4}
!8 = !{!7, !2, i64 0}
!9 = !{!7, !2, i64 4}

declare i32 @llvm.eh.sjlj.setjmp(ptr)

define i32 @a_builtin_jump_finds_the_last_value(ptr %buffer) {
  ; has: load i32
entry:
  %local = alloca i32
  store i32 0, ptr %local
  %way = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  %is_first = icmp eq i32 %way, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 1, ptr %local
  call void @unknown()
  unreachable
second:
  %x = load i32, ptr %local
  ret i32 %x
}

define i8 @a_byte_is_more_than_the_bit_that_was_there(i1 %bit, i8 %byte) {
  ; has: ret i8 %byte
  %local = alloca i8
  store i1 %bit, ptr %local
  store i8 %byte, ptr %local
  %x = load i8, ptr %local
  ret i8 %x
}

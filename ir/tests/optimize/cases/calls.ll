; What is inlined, what is inferred, and what is removed.

@type = external constant ptr
@unused_text = private constant [2 x i8] c"x\00"
@replaceable = weak constant i32 5
@fixed = internal global i32 5
@llvm.used = appending global [1 x ptr] [ptr @named_by_assembly], section "llvm.metadata"
declare void @unknown()
declare void @keep(ptr)
declare i32 @personality(...)
declare i32 @setjmp(ptr) returns_twice
declare i1 @llvm.is.constant.i32(i32)

define internal void @named_by_assembly() {
  ; has: ret void
  ret void
}

define weak i32 @weak() {
  ret i32 1
}

define i32 @a_weak_function_is_not_inlined() {
  ; has: ret i32 %r
  %r = call i32 @weak()
  ret i32 %r
}

define linkonce_odr i32 @equivalent() noinline {
  ret i32 1
}

define void @nothing_is_inferred_of_an_equivalent() {
  ; has: call i32 @equivalent
  call i32 @equivalent()
  ret void
}

define i32 @exact() noinline {
  ret i32 1
}

define i32 @an_exact_function_is_understood() {
  ; lacks: call
  ; has: ret i32 1
  %r = call i32 @exact()
  ret i32 %r
}

define i32 @only_a_final_initializer_is_read() {
  ; has: ptr @replaceable
  ; lacks: @fixed
  %x = load i32, ptr @replaceable
  %y = load i32, ptr @fixed
  %r = add i32 %x, %y
  ret i32 %r
}

define void @spins() noinline {
  br label %loop
loop:
  br label %loop
}

define void @a_call_that_never_returns_stays() {
  ; has: call void @spins
  ; lacks: @unknown
  call void @spins()
  call void @unknown()
  ret void
}

define void @guarded() sspstrong {
  %buffer = alloca [8 x i8]
  call void @keep(ptr %buffer)
  ret void
}

define void @a_canary_is_not_lost() {
  ; has: call void @guarded
  call void @guarded()
  ret void
}

define void @with_avx() "target-features"="+avx" {
  call void @unknown()
  ret void
}

define void @features_stay_behind_their_test() {
  ; has: call void @with_avx
  call void @with_avx()
  ret void
}

define void @jumps_back(ptr %p) {
  call i32 @setjmp(ptr %p)
  ret void
}

define void @setjmp_keeps_its_frame(ptr %p) {
  ; has: call void @jumps_back
  call void @jumps_back(ptr %p)
  ret void
}

define void @changes_its_copy(ptr byval(i32) %copy) {
  store i32 9, ptr %copy
  ret void
}

define i32 @byval_is_a_copy(ptr %p) {
  ; has: ret i32 1
  ; lacks: store i32 9
  store i32 1, ptr %p
  call void @changes_its_copy(ptr byval(i32) %p)
  %r = load i32, ptr %p
  ret i32 %r
}

define void @passes_on(ptr %p) {
  tail call void @keep(ptr %p)
  ret void
}

define void @an_inlined_tail_call_may_reach_the_frame() {
  ; lacks: tail call
  %local = alloca i32
  call void @passes_on(ptr %local)
  ret void
}

define internal void @grows(i64 %n) alwaysinline {
  ; removed
  %bytes = alloca i8, i64 %n
  call void @keep(ptr %bytes)
  ret void
}

define void @an_inlined_array_is_freed(i64 %n) noinline optnone {
  ; has: llvm.stackrestore
  call void @grows(i64 %n)
  ret void
}

define void @cleans_up() personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
done:
  call void @unknown()
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @keep(ptr null) nounwind
  resume { ptr, i32 } %exception
}

define i32 @an_inlined_cleanup_reaches_the_handler() personality ptr @personality {
  ; lacks: @cleans_up
  ; lacks: resume
  ; lacks: call void @unknown
  ; has: cleanup
  ; has: catch ptr @type
  invoke void @cleans_up() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %exception = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %exception, 1
  ret i32 %selector
}

define void @a_personality_comes_with_its_pads() {
  ; has: personality ptr @personality
  call void @cleans_up()
  ret void
}

define i1 @asks(i32 %x) {
  ; has: ret i1 false
  %r = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %r
}

define i1 @is_constant_waits_for_inlining() {
  ; has: ret i1 true
  %r = call i1 @asks(i32 3)
  ret i1 %r
}

define internal i32 @scales(i32 noundef %x, i32 noundef %factor) noinline {
  ; has: mul i32 %x, 10
  %r = mul i32 %x, %factor
  ret i32 %r
}

define i32 @a_constant_argument_is_not_passed(i32 %x) {
  ; has: i32 poison)
  %r = call i32 @scales(i32 noundef %x, i32 noundef 10)
  ret i32 %r
}

declare void @stops() noreturn nounwind
declare i32 @unwinder(...)

define void @an_invoke_that_neither_returns_nor_unwinds() personality ptr @unwinder {
  ; has: call void @stops
  ; lacks: landingpad
  invoke void @stops() to label %next unwind label %pad
next:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

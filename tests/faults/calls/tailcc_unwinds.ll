; An exception passes through `tailcc` functions whose tail calls have grown and shrunk the argument
; area, and leaves the catching function's stack pointer and saved registers as they were.
; RUN: runs x86_64
; RUN: BE=-O0 runs x86_64
; RUN: runs aarch64
; RUN: sed 's/ noinline/& "probe-stack"="inline-asm" "stack-probe-size"="1024"/' "$F" >a.ll; F=a.ll runs x86_64; F=a.ll runs aarch64
; RUN: sed 's/ noinline/& "sign-return-address"="all" "branch-target-enforcement"/' "$F" >a.ll; F=a.ll runs aarch64
; RUN: BE="-mattr=+m,+d -target-abi=lp64d" runs riscv64

@_ZTIi = external constant ptr
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define void @throw_if(i1 %condition) noinline {
  br i1 %condition, label %throw, label %done
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret void
}

define tailcc void @last(i64 %step) noinline {
  %now = icmp eq i64 %step, 2
  call void @throw_if(i1 %now)
  ret void
}

define tailcc void @wide([400 x i64] %many, i64 %step) noinline {
  %now = icmp eq i64 %step, 1
  call void @throw_if(i1 %now)
  musttail call tailcc void @last(i64 %step)
  ret void
}

define tailcc void @first([12 x i64] %some, i64 %step) noinline {
  %now = icmp eq i64 %step, 0
  call void @throw_if(i1 %now)
  tail call tailcc void @wide([400 x i64] zeroinitializer, i64 %step)
  ret void
}

define ptr @depth() noinline {
  %frame = call ptr @llvm.frameaddress(i32 0)
  ret ptr %frame
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  %before = call ptr @depth()
  br label %loop
loop:
  %step = phi i64 [ 0, %entry ], [ %next, %latch ]
  %caught = phi i32 [ 0, %entry ], [ %total, %latch ]
  invoke tailcc void @first([12 x i64] zeroinitializer, i64 %step) to label %latch unwind label %pad
pad:
  %landed = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %landed, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  %more = add i32 %caught, 1
  br label %latch
latch:
  %total = phi i32 [ %caught, %loop ], [ %more, %pad ]
  %next = add i64 %step, 1
  %after = call ptr @depth()
  %is_level = icmp eq ptr %before, %after
  %is_early = icmp ult i64 %next, 4
  %goes_on = and i1 %is_level, %is_early
  br i1 %goes_on, label %loop, label %exit
exit:
  %missed = sub i32 %total, 3
  %status = select i1 %is_level, i32 %missed, i32 9
  ret i32 %status
}

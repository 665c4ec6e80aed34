; The x87 stack stays right on edges that can hold no code, and where a value is undefined.
; RUN: runs x86_64
; RUN: BE=-O0; runs x86_64

@sink = global x86_fp80 0xK00000000000000000000
@_ZTIi = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

define {x86_fp80, x86_fp80} @pair(i1 %throws, x86_fp80 %x) noinline {
  br i1 %throws, label %throw, label %return
throw:
  %object = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
  unreachable
return:
  %pair = insertvalue {x86_fp80, x86_fp80} undef, x86_fp80 %x, 1
  ret {x86_fp80, x86_fp80} %pair
}

; 3 x, or 2 x after an exception.
define x86_fp80 @invokes(i1 %throws, x86_fp80 %x) noinline personality ptr @__gxx_personality_v0 {
  %twice = fadd x86_fp80 %x, %x
  %pair = invoke {x86_fp80, x86_fp80} @pair(i1 %throws, x86_fp80 %x) to label %returned unwind label %caught
returned:
  %second = extractvalue {x86_fp80, x86_fp80} %pair, 1
  %sum = fadd x86_fp80 %second, %twice
  ret x86_fp80 %sum
caught:
  %pad = landingpad {ptr, i32} catch ptr null
  %object = extractvalue {ptr, i32} %pad, 0
  call ptr @__cxa_begin_catch(ptr %object)
  call void @__cxa_end_catch()
  ret x86_fp80 %twice
}

; x squared, unless the assembly jumps.
define x86_fp80 @jumps(i32 %taken, x86_fp80 %x) noinline {
entry:
  callbr void asm "testl $0, $0; jnz ${1:l}", "r,!i,~{flags}"(i32 %taken) to label %square [label %join]
square:
  %squared = fmul x86_fp80 %x, %x
  br label %join
join:
  %maybe = phi x86_fp80 [undef, %entry], [%squared, %square]
  store volatile x86_fp80 %maybe, ptr @sink
  ret x86_fp80 %maybe
}

; A jump would leave the result on the stack.
define void @drops(x86_fp80 %x) noinline {
  %result = tail call x86_fp80 @jumps(i32 0, x86_fp80 %x)
  ret void
}

define i32 @main() {
entry:
  %three = sitofp i32 3 to x86_fp80
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %a = call x86_fp80 @invokes(i1 false, x86_fp80 %three)
  %b = call x86_fp80 @invokes(i1 true, x86_fp80 %a)
  call x86_fp80 @jumps(i32 1, x86_fp80 %b)
  call void @drops(x86_fp80 %b)
  %c = call x86_fp80 @jumps(i32 0, x86_fp80 %b)
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, 11
  br i1 %again, label %loop, label %done
done:
  %found = fptosi x86_fp80 %c to i32
  %status = call i16 asm sideeffect ".byte 0xdf, 0xe0", "={ax}"()
  ; That was `fnstsw %ax`. These are the top of the stack, and the flag of a stack fault.
  %stack = and i16 %status, u0x3840
  %wide = zext i16 %stack to i32
  %difference = xor i32 %found, 324
  %any = or i32 %difference, %wide
  %wrong = icmp ne i32 %any, 0
  %code = zext i1 %wrong to i32
  ret i32 %code
}

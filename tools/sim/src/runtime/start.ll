; What runs before and after main, and the two ports of the simulator.

; It has no prologue, since there is no stack yet.
define void @_start() naked nounwind {
$reset  call void @llvm.stackrestore.p0(ptr @__stack_top)
  call void @__run_main()
  unreachable
}
@__stack_top = external dso_local global i8

define void @__run_main() nounwind {
entry:
  %arguments = alloca ptr
  store ptr null, ptr %arguments
  br label %data
; This loop calls nothing, since a program's own memcpy may be among what it copies.
data:
  %to = phi ptr [ @__data_start, %entry ], [ %next_to, %copy ]
  %from = phi ptr $rom [ @__data_source, %entry ], [ %next_from, %copy ]
  %copies = icmp ult ptr %to, @__data_end
  br i1 %copies, label %copy, label %zeros
copy:
  %byte = load volatile i8, ptr $rom %from
  store volatile i8 %byte, ptr %to
  %next_to = getelementptr i8, ptr %to, $size 1
  %next_from = getelementptr i8, ptr $rom %from, $size 1
  br label %data
zeros:
  %start = ptrtoint ptr @__bss_start to $size
  %end = ptrtoint ptr @__bss_end to $size
  %count = sub $size %end, %start
  call void @llvm.memset.p0.$size(ptr @__bss_start, i8 0, $size %count, i1 false)
$preinit  br label %test
test:
  %at = phi ptr [ @__init_array_start, %zeros ], [ %next, %construct ]
  %more = icmp ult ptr %at, @__init_array_end
  br i1 %more, label %construct, label %run
construct:
  %constructor = load ptr, ptr %at
  call void %constructor()
  %next = getelementptr ptr, ptr %at, $size 1
  br label %test
run:
  %status = call $int @main($int signext 0, ptr %arguments)
  call void @exit($int signext %status)
  unreachable
}
declare $int @main($int, ptr)
@__bss_start = external dso_local global [0 x i8]
@__bss_end = external dso_local global [0 x i8]
@__data_start = external dso_local global [0 x i8]
@__data_end = external dso_local global [0 x i8]
@__data_source = external dso_local $rom global [0 x i8]
@__init_array_start = external dso_local global [0 x ptr]
@__init_array_end = external dso_local global [0 x ptr]

; A CPU without the port waits here for ever.
define void @_exit($int %status) nounwind {
entry:
  %byte = trunc $int %status to i8
  %whole = $widen i8 %byte to $port
  br label %stop
stop:
  store volatile $port %whole, ptr inttoptr ($size $exit to ptr)
  br label %stop
}

; The status is the one that a shell reports for SIGABRT.
define void @abort() nounwind {
  call void @_exit($int signext 134)
  unreachable
}

define signext $int @putchar($int signext %character) nounwind {
  %byte = trunc $int %character to i8
  %whole = $widen i8 %byte to $port
  store volatile $port %whole, ptr inttoptr ($size $console to ptr)
  %written = zext i8 %byte to $int
  ret $int %written
}

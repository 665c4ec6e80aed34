; The few functions of C's library that small programs, and clang's rewrites of them, call.

define $size @strlen(ptr %text) nounwind {
entry:
  br label %scan
scan:
  %length = phi $size [ 0, %entry ], [ %longer, %scan ]
  %at = getelementptr i8, ptr %text, $size %length
  %byte = load i8, ptr %at
  %longer = add $size %length, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %scan, label %done
done:
  ret $size %length
}

define signext $int @memcmp(ptr %a, ptr %b, $size %count) nounwind {
entry:
  br label %test
test:
  %index = phi $size [ 0, %entry ], [ %next, %compare ]
  %more = icmp ne $size %index, %count
  br i1 %more, label %compare, label %done
compare:
  %in_a = getelementptr i8, ptr %a, $size %index
  %in_b = getelementptr i8, ptr %b, $size %index
  %byte_a = load i8, ptr %in_a
  %byte_b = load i8, ptr %in_b
  %x = zext i8 %byte_a to $int
  %y = zext i8 %byte_b to $int
  %difference = sub $int %x, %y
  %next = add $size %index, 1
  %same = icmp eq $int %difference, 0
  br i1 %same, label %test, label %done
done:
  %order = phi $int [ 0, %test ], [ %difference, %compare ]
  ret $int %order
}

define signext $int @bcmp(ptr %a, ptr %b, $size %count) nounwind {
  %order = call $int @memcmp(ptr %a, ptr %b, $size %count)
  ret $int %order
}

define signext $int @strcmp(ptr %a, ptr %b) nounwind {
  %length = call $size @strlen(ptr %a)
  %count = add $size %length, 1
  %order = call $int @memcmp(ptr %a, ptr %b, $size %count)
  ret $int %order
}

define signext $int @puts(ptr %text) nounwind {
entry:
  br label %test
test:
  %at = phi ptr [ %text, %entry ], [ %next, %print ]
  %byte = load i8, ptr %at
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %print, label %done
print:
  %character = zext i8 %byte to $int
  call $int @putchar($int signext %character)
  %next = getelementptr i8, ptr %at, $size 1
  br label %test
done:
  %newline = call $int @putchar($int signext 10)
  ret $int %newline
}

; Memory is handed out in order, at multiples of 16, and is never used again.
define ptr @malloc($size %size) nounwind {
entry:
  %start = load $size, ptr @heap
  %end = ptrtoint ptr @__heap_end to $size
  %whole = and $size %end, -16
  %room = sub $size %whole, %start
  %fits = icmp ule $size %size, %room
  br i1 %fits, label %take, label %fail
take:
  %padded = add $size %size, 15
  %rounded = and $size %padded, -16
  %next = add $size %start, %rounded
  store $size %next, ptr @heap
  %block = inttoptr $size %start to ptr
  ret ptr %block
fail:
  ret ptr null
}
@heap = internal global ptr @_end
@_end = external dso_local global [0 x i8]
@__heap_end = external dso_local global [0 x i8]

define ptr @calloc($size %count, $size %each) nounwind {
entry:
  %product = call { $size, i1 } @llvm.umul.with.overflow.$size($size %count, $size %each)
  %low = extractvalue { $size, i1 } %product, 0
  %overflow = extractvalue { $size, i1 } %product, 1
  %size = select i1 %overflow, $size -1, $size %low
  %block = call ptr @malloc($size %size)
  %failed = icmp eq ptr %block, null
  %zeros = select i1 %failed, $size 0, $size %size
  call void @llvm.memset.p0.$size(ptr %block, i8 0, $size %zeros, i1 false)
  ret ptr %block
}

define void @free(ptr %block) nounwind {
  ret void
}

; The functions on memory that the code generator calls.

define ptr @memcpy(ptr %to, ptr %from, $size %count) nounwind {
entry:
  %end = getelementptr i8, ptr %to, $size %count
  %none = icmp eq $size %count, 0
  br i1 %none, label %done, label %copy
copy:
  %writing = phi ptr [ %to, %entry ], [ %written, %copy ]
  %reading = phi ptr [ %from, %entry ], [ %read, %copy ]
  %byte = load i8, ptr %reading
  store i8 %byte, ptr %writing
  %read = getelementptr i8, ptr %reading, $size 1
  %written = getelementptr i8, ptr %writing, $size 1
  %more = icmp ne ptr %written, %end
  br i1 %more, label %copy, label %done
done:
  ret ptr %to
}

define ptr @memmove(ptr %to, ptr %from, $size %count) nounwind {
entry:
  %forwards = icmp ult ptr %to, %from
  %last = sub $size %count, 1
  %first = select i1 %forwards, $size 0, $size %last
  %end = select i1 %forwards, $size %count, $size -1
  %step = select i1 %forwards, $size 1, $size -1
  br label %test
test:
  %index = phi $size [ %first, %entry ], [ %next, %copy ]
  %more = icmp ne $size %index, %end
  br i1 %more, label %copy, label %done
copy:
  %reading = getelementptr i8, ptr %from, $size %index
  %writing = getelementptr i8, ptr %to, $size %index
  %byte = load i8, ptr %reading
  store i8 %byte, ptr %writing
  %next = add $size %index, %step
  br label %test
done:
  ret ptr %to
}

define ptr @memset(ptr %to, $int %value, $size %count) nounwind {
entry:
  %byte = trunc $int %value to i8
  %end = getelementptr i8, ptr %to, $size %count
  %none = icmp eq $size %count, 0
  br i1 %none, label %done, label %fill
fill:
  %at = phi ptr [ %to, %entry ], [ %next, %fill ]
  store i8 %byte, ptr %at
  %next = getelementptr i8, ptr %at, $size 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %fill, label %done
done:
  ret ptr %to
}

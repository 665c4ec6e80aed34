; libgcc's functions of one width for a CPU that cannot shift right. They take the place of those in
; integers.ll, and read bits from the top: by doubling, and by the sign.

define signext $T @__mul$mode3($T %x, $T %y) nounwind {
entry:
  br label %test
test:
  %sum = phi $T [ 0, %entry ], [ %total, %shift ]
  %addend = phi $T [ %x, %entry ], [ %doubled, %shift ]
  %bits = phi $T [ %y, %entry ], [ %rest, %shift ]
  %place = phi $T [ 1, %entry ], [ %further, %shift ]
  %more = icmp ne $T %bits, 0
  br i1 %more, label %bit, label %done
bit:
  %here = and $T %bits, %place
  %is_set = icmp ne $T %here, 0
  br i1 %is_set, label %add, label %shift
add:
  %added = add $T %sum, %addend
  %cleared = sub $T %bits, %place
  br label %shift
shift:
  %total = phi $T [ %sum, %bit ], [ %added, %add ]
  %rest = phi $T [ %bits, %bit ], [ %cleared, %add ]
  %doubled = shl $T %addend, 1
  %further = shl $T %place, 1
  br label %test
done:
  ret $T %sum
}

; The dividend leaves its register at the top, and the quotient enters it at the bottom.
define signext $T @__udivmod$mode4($T %x, $T %y, ptr %remainder) nounwind {
entry:
  br label %bit
bit:
  %value = phi $T [ %x, %entry ], [ %found, %next ]
  %rest = phi $T [ 0, %entry ], [ %left, %next ]
  %count = phi $int [ -$bits, %entry ], [ %counted, %next ]
  %doubled = shl $T %rest, 1
  %shifted = shl $T %value, 1
  %top = icmp slt $T %value, 0
  br i1 %top, label %enter, label %try
enter:
  %entered = or $T %doubled, 1
  br label %try
try:
  %part = phi $T [ %doubled, %bit ], [ %entered, %enter ]
  %fits = icmp uge $T %part, %y
  br i1 %fits, label %take, label %next
take:
  %less = sub $T %part, %y
  %set = or $T %shifted, 1
  br label %next
next:
  %left = phi $T [ %part, %try ], [ %less, %take ]
  %found = phi $T [ %shifted, %try ], [ %set, %take ]
  %counted = add $int %count, 1
  %more = icmp slt $int %counted, 0
  br i1 %more, label %bit, label %report
report:
  %wanted = icmp ne ptr %remainder, null
  br i1 %wanted, label %keep, label %done
keep:
  store $T %left, ptr %remainder
  br label %done
done:
  ret $T %found
}

; Shifts the bits of x that stay, from the highest, into the bottom of `fill`.
define signext $T @__shift_into$mode($T %x, $int %amount, $T %fill) nounwind {
entry:
  %first = add $int %amount, -$bits
  br label %test
test:
  %value = phi $T [ %x, %entry ], [ %shifted, %next ]
  %result = phi $T [ %fill, %entry ], [ %longer, %next ]
  %count = phi $int [ %first, %entry ], [ %counted, %next ]
  %more = icmp slt $int %count, 0
  br i1 %more, label %bit, label %done
bit:
  %doubled = shl $T %result, 1
  %top = icmp slt $T %value, 0
  br i1 %top, label %enter, label %next
enter:
  %entered = add $T %doubled, 1
  br label %next
next:
  %longer = phi $T [ %doubled, %bit ], [ %entered, %enter ]
  %shifted = shl $T %value, 1
  %counted = add $int %count, 1
  br label %test
done:
  ret $T %result
}

define signext $T @__lshr$mode3($T %x, $int %amount) nounwind {
  %result = tail call $T @__shift_into$mode($T %x, $int %amount, $T 0)
  ret $T %result
}

define signext $T @__ashr$mode3($T %x, $int %amount) nounwind {
  %fill = ashr $T %x, $top
  %result = tail call $T @__shift_into$mode($T %x, $int %amount, $T %fill)
  ret $T %result
}

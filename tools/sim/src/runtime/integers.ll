; libgcc's integer functions of one width, from sums, comparisons and shifts by one.

define signext $T @__mul$mode3($T %x, $T %y) nounwind {
entry:
  br label %bit
bit:
  %sum = phi $T [ 0, %entry ], [ %total, %shift ]
  %addend = phi $T [ %x, %entry ], [ %doubled, %shift ]
  %bits = phi $T [ %y, %entry ], [ %rest, %shift ]
  %odd = trunc $T %bits to i1
  br i1 %odd, label %add, label %shift
add:
  %added = add $T %sum, %addend
  br label %shift
shift:
  %total = phi $T [ %sum, %bit ], [ %added, %add ]
  %doubled = shl $T %addend, 1
  %rest = lshr $T %bits, 1
  %more = icmp ne $T %rest, 0
  br i1 %more, label %bit, label %done
done:
  ret $T %total
}

; The divisor is doubled until it passes the dividend, and is then taken away at each halving.
; Division by zero gives a quotient of no use, and does not hang.
define signext $T @__udivmod$mode4($T %x, $T %y, ptr %remainder) nounwind {
entry:
  br label %raise
raise:
  %high = phi $T [ %y, %entry ], [ %higher, %double ]
  %place = phi $T [ 1, %entry ], [ %further, %double ]
  %below = icmp ult $T %high, %x
  %room = icmp sgt $T %high, 0
  %go = and i1 %below, %room
  br i1 %go, label %double, label %try
double:
  %higher = shl $T %high, 1
  %further = shl $T %place, 1
  br label %raise
try:
  %divisor = phi $T [ %high, %raise ], [ %lower, %halve ]
  %bit = phi $T [ %place, %raise ], [ %nearer, %halve ]
  %rest = phi $T [ %x, %raise ], [ %left, %halve ]
  %quotient = phi $T [ 0, %raise ], [ %found, %halve ]
  %fits = icmp uge $T %rest, %divisor
  br i1 %fits, label %take, label %halve
take:
  %less = sub $T %rest, %divisor
  %set = or $T %quotient, %bit
  br label %halve
halve:
  %left = phi $T [ %rest, %try ], [ %less, %take ]
  %found = phi $T [ %quotient, %try ], [ %set, %take ]
  %lower = lshr $T %divisor, 1
  %nearer = lshr $T %bit, 1
  %more = icmp ne $T %nearer, 0
  br i1 %more, label %try, label %report
report:
  %wanted = icmp ne ptr %remainder, null
  br i1 %wanted, label %keep, label %done
keep:
  store $T %left, ptr %remainder
  br label %done
done:
  ret $T %found
}

define signext $T @__udiv$mode3($T %x, $T %y) nounwind {
  %quotient = call $T @__udivmod$mode4($T %x, $T %y, ptr null)
  ret $T %quotient
}

define signext $T @__umod$mode3($T %x, $T %y) nounwind {
  %place = alloca $T
  call $T @__udivmod$mode4($T %x, $T %y, ptr %place)
  %remainder = load $T, ptr %place
  ret $T %remainder
}

define signext $T @__div$mode3($T %x, $T %y) nounwind {
  %dividend = call $T @llvm.abs.$T($T %x, i1 false)
  %divisor = call $T @llvm.abs.$T($T %y, i1 false)
  %magnitude = call $T @__udiv$mode3($T %dividend, $T %divisor)
  %signs = xor $T %x, %y
  %negative = icmp slt $T %signs, 0
  %negated = sub $T 0, %magnitude
  %result = select i1 %negative, $T %negated, $T %magnitude
  ret $T %result
}

define signext $T @__mod$mode3($T %x, $T %y) nounwind {
  %dividend = call $T @llvm.abs.$T($T %x, i1 false)
  %divisor = call $T @llvm.abs.$T($T %y, i1 false)
  %magnitude = call $T @__umod$mode3($T %dividend, $T %divisor)
  %negative = icmp slt $T %x, 0
  %negated = sub $T 0, %magnitude
  %result = select i1 %negative, $T %negated, $T %magnitude
  ret $T %result
}

define signext $T @__ashl$mode3($T %x, $int %amount) nounwind {
entry:
  br label %test
test:
  %value = phi $T [ %x, %entry ], [ %shifted, %shift ]
  %left = phi $int [ %amount, %entry ], [ %fewer, %shift ]
  %more = icmp sgt $int %left, 0
  br i1 %more, label %shift, label %done
shift:
  %shifted = shl $T %value, 1
  %fewer = sub $int %left, 1
  br label %test
done:
  ret $T %value
}

define signext $T @__lshr$mode3($T %x, $int %amount) nounwind {
entry:
  br label %test
test:
  %value = phi $T [ %x, %entry ], [ %shifted, %shift ]
  %left = phi $int [ %amount, %entry ], [ %fewer, %shift ]
  %more = icmp sgt $int %left, 0
  br i1 %more, label %shift, label %done
shift:
  %shifted = lshr $T %value, 1
  %fewer = sub $int %left, 1
  br label %test
done:
  ret $T %value
}

define signext $T @__ashr$mode3($T %x, $int %amount) nounwind {
entry:
  br label %test
test:
  %value = phi $T [ %x, %entry ], [ %shifted, %shift ]
  %left = phi $int [ %amount, %entry ], [ %fewer, %shift ]
  %more = icmp sgt $int %left, 0
  br i1 %more, label %shift, label %done
shift:
  %shifted = ashr $T %value, 1
  %fewer = sub $int %left, 1
  br label %test
done:
  ret $T %value
}

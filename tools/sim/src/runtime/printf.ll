; printf for integers, characters, strings and pointers, with the flags `-` and `0`, a width, and
; the lengths l, ll, z and j. Any other conversion stops the program, with a message.

@printf.unsupported = private constant [33 x i8] c"\0Aprintf: unsupported conversion: "
define signext $int @printf(ptr %format, ...) nounwind {
entry:
  %list = alloca [4 x i64]
  %digits = alloca [26 x i8]
  %digits_end = getelementptr i8, ptr %digits, $size 26
  call void @llvm.va_start.p0(ptr %list)
  br label %text
text:
  %at = phi ptr [ %format, %entry ], [ %second, %plain ], [ %after, %field ]
  %total = phi $size [ 0, %entry ], [ %one_more, %plain ], [ %with_field, %field ]
  %byte = load i8, ptr %at
  %second = getelementptr i8, ptr %at, $size 1
  switch i8 %byte, label %plain [ i8 0, label %done  i8 37, label %flags ]
plain:
  call void @write(ptr %at, $size 1, $size 1)
  %one_more = add $size %total, 1
  br label %text
flags:
  %cursor = phi ptr [ %second, %text ], [ %after, %minus ], [ %after, %digit ], [ %after, %length ]
  %width = phi $size [ 0, %text ], [ %width, %minus ], [ %wider, %digit ], [ %width, %length ]
  %padding = phi i8 [ 32, %text ], [ 45, %minus ], [ %padding_now, %digit ], [ %padding, %length ]
  %letter = phi i8 [ 0, %text ], [ %letter, %minus ], [ %letter, %digit ], [ %letter_now, %length ]
  %kind = load i8, ptr %cursor
  %after = getelementptr i8, ptr %cursor, $size 1
  %value_of_digit = sub i8 %kind, 48
  %is_digit = icmp ult i8 %value_of_digit, 10
  br i1 %is_digit, label %digit, label %choose
digit:
  %units = zext i8 %value_of_digit to $size
  %tens = mul $size %width, 10
  %wider = add $size %tens, %units
  %leading = icmp eq $size %wider, 0
  %unset = icmp eq i8 %padding, 32
  %zero_flag = and i1 %leading, %unset
  %padding_now = select i1 %zero_flag, i8 48, i8 %padding
  br label %flags
choose:
  switch i8 %kind, label %unknown [
    i8 45, label %minus     i8 108, label %length   i8 122, label %length   i8 106, label %length
    i8 100, label %integer  i8 105, label %integer  i8 117, label %integer  i8 111, label %integer
    i8 120, label %integer  i8 88, label %integer   i8 112, label %pointer
    i8 99, label %character i8 115, label %string   i8 37, label %field ]
minus:
  br label %flags
length:
  ; `ll` is kept as `j`.
  %again = icmp eq i8 %letter, 108
  %letter_now = select i1 %again, i8 106, i8 %kind
  br label %flags
character:
  %code = va_arg ptr %list, $int
  %code_byte = trunc $int %code to i8
  store i8 %code_byte, ptr %digits
  br label %field
string:
  %characters = va_arg ptr %list, ptr
  %string_size = call $size @strlen(ptr %characters)
  br label %field
pointer:
  br label %integer
integer:
  %class = phi i8 [ 122, %pointer ], [ %letter, %choose ], [ %letter, %choose ], [ %letter, %choose ], [ %letter, %choose ], [ %letter, %choose ], [ %letter, %choose ]
  %is_d = icmp eq i8 %kind, 100
  %is_i = icmp eq i8 %kind, 105
  %signed = or i1 %is_d, %is_i
  %value = call i64 @take(ptr %list, i8 %class, i1 %signed)
  %first = call ptr @spell(ptr %digits_end, i64 %value, i8 %kind, i1 %signed)
  %from = ptrtoint ptr %first to $size
  %to = ptrtoint ptr %digits_end to $size
  %integer_size = sub $size %to, %from
  br label %field
field:
  %start = phi ptr [ %cursor, %choose ], [ %digits, %character ], [ %characters, %string ], [ %first, %integer ]
  %size = phi $size [ 1, %choose ], [ 1, %character ], [ %string_size, %string ], [ %integer_size, %integer ]
  %filled = call $size @llvm.umax.$size($size %size, $size %width)
  %spare = sub $size %filled, %size
  call void @pad(ptr %start, $size %size, $size %spare, i8 %padding)
  %with_field = add $size %total, %filled
  br label %text
unknown:
  %rest = call $size @strlen(ptr %at)
  call void @write(ptr @printf.unsupported, $size 33, $size 1)
  call void @write(ptr %at, $size %rest, $size 1)
  call void @write(ptr @printf.unsupported, $size 1, $size 1)
  call void @abort()
  unreachable
done:
  call void @llvm.va_end.p0(ptr %list)
  %wide = sext $size %total to i65
  %result = trunc i65 %wide to $int
  ret $int %result
}
; The next argument, of the length that `letter` names.
define internal i64 @take(ptr %list, i8 %letter, i1 %signed) nounwind {
entry:
  switch i8 %letter, label %int [ i8 108, label %long  i8 122, label %size  i8 106, label %widest ]
int:
  %int_value = va_arg ptr %list, $int
  %int_signed = sext $int %int_value to i65
  %int_unsigned = zext $int %int_value to i65
  br label %extend
long:
  %long_value = va_arg ptr %list, $long
  %long_signed = sext $long %long_value to i65
  %long_unsigned = zext $long %long_value to i65
  br label %extend
size:
  %size_value = va_arg ptr %list, $size
  %size_signed = sext $size %size_value to i65
  %size_unsigned = zext $size %size_value to i65
  br label %extend
extend:
  %with_sign = phi i65 [ %int_signed, %int ], [ %long_signed, %long ], [ %size_signed, %size ]
  %with_zeros = phi i65 [ %int_unsigned, %int ], [ %long_unsigned, %long ], [ %size_unsigned, %size ]
  %chosen = select i1 %signed, i65 %with_sign, i65 %with_zeros
  %extended = trunc i65 %chosen to i64
  ret i64 %extended
widest:
  %value = va_arg ptr %list, i64
  ret i64 %value
}
; Writes a number backwards from `end`, and gives its start.
define internal ptr @spell(ptr %end, i64 %value, i8 %kind, i1 %signed) nounwind {
entry:
  %below_zero = icmp slt i64 %value, 0
  %negative = and i1 %signed, %below_zero
  %negated = sub i64 0, %value
  %magnitude = select i1 %negative, i64 %negated, i64 %value
  %lower_case = or i8 %kind, 32
  %is_x = icmp eq i8 %lower_case, 120
  %is_p = icmp eq i8 %kind, 112
  %is_o = icmp eq i8 %kind, 111
  %is_hex = or i1 %is_x, %is_p
  %small_base = select i1 %is_o, i64 8, i64 10
  %base = select i1 %is_hex, i64 16, i64 %small_base
  %case = and i8 %kind, 32
  %before_letters = add i8 %case, 55
  br label %digit
digit:
  %after = phi ptr [ %end, %entry ], [ %at, %digit ]
  %rest = phi i64 [ %magnitude, %entry ], [ %quotient, %digit ]
  %quotient = udiv i64 %rest, %base
  %remainder = urem i64 %rest, %base
  %number = trunc i64 %remainder to i8
  %is_decimal = icmp ult i8 %number, 10
  %offset = select i1 %is_decimal, i8 48, i8 %before_letters
  %character = add i8 %number, %offset
  %at = getelementptr i8, ptr %after, $size -1
  store i8 %character, ptr %at
  %more = icmp ne i64 %quotient, 0
  br i1 %more, label %digit, label %prefix
prefix:
  %one = getelementptr i8, ptr %at, $size -1
  %two = getelementptr i8, ptr %at, $size -2
  %mark = select i1 %is_p, i8 120, i8 45
  store i8 %mark, ptr %one
  store i8 48, ptr %two
  %with_sign = select i1 %negative, ptr %one, ptr %at
  %start = select i1 %is_p, ptr %two, ptr %with_sign
  ret ptr %start
}
; Prints a field: after blanks, after zeros that follow its sign, or, for `-`, before blanks.
define internal void @pad(ptr %start, $size %size, $size %spare, i8 %padding) nounwind {
entry:
  %is_zero = icmp eq i8 %padding, 48
  %is_left = icmp eq i8 %padding, 45
  %filler = alloca i8
  %fill = select i1 %is_zero, i8 48, i8 32
  store i8 %fill, ptr %filler
  %first = load i8, ptr %start
  %is_minus = icmp eq i8 %first, 45
  %has_sign = and i1 %is_zero, %is_minus
  %sign = zext i1 %has_sign to $size
  %head = select i1 %is_left, $size %size, $size %sign
  %tail = getelementptr i8, ptr %start, $size %head
  %tail_size = sub $size %size, %head
  call void @write(ptr %start, $size %head, $size 1)
  call void @write(ptr %filler, $size %spare, $size 0)
  call void @write(ptr %tail, $size %tail_size, $size 1)
  ret void
}
; Prints `count` bytes that are `step` apart.
define internal void @write(ptr %start, $size %count, $size %step) nounwind {
entry:
  br label %test
test:
  %at = phi ptr [ %start, %entry ], [ %next, %print ]
  %left = phi $size [ %count, %entry ], [ %fewer, %print ]
  %more = icmp ne $size %left, 0
  br i1 %more, label %print, label %done
print:
  %byte = load i8, ptr %at
  %character = zext i8 %byte to $int
  call $int @putchar($int signext %character)
  %next = getelementptr i8, ptr %at, $size %step
  %fewer = sub $size %left, 1
  br label %test
done:
  ret void
}

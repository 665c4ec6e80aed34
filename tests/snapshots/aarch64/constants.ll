; A constant is one quarter, its inverse or a mask, and then a `movk` for each quarter that differs.
; flags: -march=aarch64
; has: movz movn orr movk

define i64 @quarter() {
  ret i64 4294967296
}

define i32 @inverted() {
  ret i32 -65537
}

define i64 @mask() {
  ret i64 1085102592571150095
}

define i32 @two() {
  ret i32 305419896
}

define i64 @negative() {
  ret i64 -4294967298
}

define i64 @four() {
  ret i64 81985529216486895
}

; Wide numbers with zeros at either end are shifted into place.

define i64 @left() {
  ret i64 5497558138880
}

define i64 @upper_left() {
  ret i64 1250993111040
}

define i64 @low_ones() {
  ret i64 1099511627775
}

define i64 @right() {
  ret i64 72057594037923841
}

define i64 @right_zeros() {
  ret i64 4503599627304961
}

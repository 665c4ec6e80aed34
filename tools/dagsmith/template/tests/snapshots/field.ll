; The offset of a field folds into the load.
; has: ldw
; lacks: addi
define i32 @second(ptr %pair) {
  %field = getelementptr i32, ptr %pair, i32 1
  %value = load i32, ptr %field
  ret i32 %value
}

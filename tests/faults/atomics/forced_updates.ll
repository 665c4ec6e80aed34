; With +forced-atomics, updates call the lock-free __sync functions, which mix with plain stores.
; RUN: asm riscv32-unknown-none-elf; lacks __atomic_ case.s; grep __sync_fetch_and_add_4 case.s; grep __sync_val_compare_and_swap_1 case.s

define i8 @f(ptr %p) nounwind "target-features"="+forced-atomics" {
  %a = atomicrmw add ptr %p, i32 1 seq_cst
  %b = atomicrmw umax ptr %p, i8 9 seq_cst
  ret i8 %b
}

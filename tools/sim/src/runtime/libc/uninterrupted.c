// On a CPU that has no interrupts, `atomic.c` has nothing to keep out.

int __atomic_enter(void) { return 0; }
void __atomic_leave(int state) {}

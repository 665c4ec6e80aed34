// Android's loader has thread-local storage only from API level 29.
// RUN: refused aarch64-linux-android24; grep emulated errors
// RUN: refused x86_64-linux-android
// RUN: asm aarch64-linux-android29; grep tpidr_el0 case.s

__thread int own;

int get(void) { return own; }

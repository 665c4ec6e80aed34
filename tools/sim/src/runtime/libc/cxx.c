// What C++ without exceptions and RTTI calls. `$SIZE` is the letter for `size_t` in a mangled name.

static void *allocated(void *block) {
    if (!block) __fail("\nnew: ", "out of memory");
    return block;
}

// `new` and `new[]`, plain and aligned.
void *_Znw$SIZE(size_t size) { return allocated(malloc(size ? size : 1)); }
void *_Zna$SIZE(size_t size) { return _Znw$SIZE(size); }
void *_Znw$SIZESt11align_val_t(size_t size, size_t alignment) {
    return allocated(aligned_alloc(alignment, size ? size : 1));
}
void *_Zna$SIZESt11align_val_t(size_t size, size_t alignment) {
    return _Znw$SIZESt11align_val_t(size, alignment);
}

// Each `delete` ends in one of two, as C++ says, so a program need replace only those.
void _ZdlPv(void *block) { free(block); }
void _ZdaPv(void *block) { _ZdlPv(block); }
void _ZdlPv$SIZE(void *block, size_t size) { _ZdlPv(block); }
void _ZdaPv$SIZE(void *block, size_t size) { _ZdaPv(block); }
void _ZdlPvSt11align_val_t(void *block, size_t alignment) { free(block); }
void _ZdaPvSt11align_val_t(void *block, size_t alignment) { _ZdlPvSt11align_val_t(block, alignment); }
void _ZdlPv$SIZESt11align_val_t(void *block, size_t size, size_t alignment) {
    _ZdlPvSt11align_val_t(block, alignment);
}
void _ZdaPv$SIZESt11align_val_t(void *block, size_t size, size_t alignment) {
    _ZdaPvSt11align_val_t(block, alignment);
}

void __cxa_pure_virtual(void) { __fail("\n", "a pure virtual function was called"); }
void __cxa_deleted_virtual(void) { __fail("\n", "a deleted virtual function was called"); }

// A guard's first byte says that its variable is constructed, and its second that this is under way.
int __cxa_guard_acquire(char *guard) {
    if (guard[0]) return 0;
    if (guard[1]) __fail("\n", "a static variable was used while it was being constructed");
    guard[1] = 1;
    return 1;
}

void __cxa_guard_release(char *guard) { guard[0] = 1; }
void __cxa_guard_abort(char *guard) { guard[1] = 0; }

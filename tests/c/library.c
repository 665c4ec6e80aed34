/* A shared library. The program replaces `hook` and `setting`, and must not replace the rest. */
int setting = 1;
int owned = 30;

int hook(int x) { return x + 1; }
__attribute__((noinline, visibility("hidden"))) int hidden(int x) { return x + 100; }
__attribute__((noinline, visibility("protected"))) int guarded(int x) { return x + 1000; }
__attribute__((weak)) int absent(void);

int exported(void) { return 7; }
int (*table[])(void) = {exported};

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed = owned; }

int calls_hook(int x) { return 2 * hook(x); }
int ends_in_hook(int x) { return hook(x + setting); }
int calls_its_own(int x) { return hidden(x) + guarded(x); }
int was_constructed(void) { return constructed; }
int reads_owned(void) { return owned; }
int has_absent(void) { return absent ? absent() : -1; }
void *address_of_exported(void) { return (void *)exported; }

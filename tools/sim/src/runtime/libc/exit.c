// The ways in which a program ends.

typedef void (*handler_t)(void);

extern handler_t __fini_array_start[];
extern handler_t __fini_array_end[];

// The least that C allows.
enum { MAX_HANDLERS = 32 };

static handler_t handlers[MAX_HANDLERS];
static int handler_count;
// It is null without `atexit`, so that only a program that uses the table has one.
static handler_t before_exit;

static void run_handlers(void) {
    while (handler_count) handlers[--handler_count]();
}

int atexit(handler_t handler) {
    if (handler_count == MAX_HANDLERS) return -1;
    handlers[handler_count++] = handler;
    before_exit = run_handlers;
    return 0;
}

void exit(int status) {
    if (before_exit) before_exit();
    handler_t *destructor = __fini_array_end;
    while (destructor != __fini_array_start) (*--destructor)();
    _exit(status);
}

void _Exit(int status) { _exit(status); }

// Prints both texts and a newline, and aborts.
void __fail(const char *message, const char *detail) {
    __print(message);
    __print(detail);
    putchar('\n');
    abort();
}

void __assertion_failed(const char *place, const char *function, const char *message) {
    __print(place);
    __fail(function, message);
}

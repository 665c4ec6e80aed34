// The ways in which a program ends, and the lists of functions that run before and after it.

typedef void (*handler_t)(void);

extern handler_t __preinit_array_start[];
extern handler_t __preinit_array_end[];
extern handler_t __fini_array_start[];
extern handler_t __fini_array_end[];

// The least that C allows.
enum { MAX_HANDLERS = 32 };

static handler_t handlers[MAX_HANDLERS];
static int handler_count;
// It is null without `atexit`, so that only a program that uses the table has one.
static handler_t before_exit;

// The destructor of a C++ object. There may be any number, so they are on the heap.
struct destructor {
    void (*destroy)(void *);
    void *object;
    // How many of `handlers` were registered before it, and so run after it.
    int earlier_handlers;
    struct destructor *earlier;
};

static struct destructor *latest;

void __run_preinit_array(void) {
    for (handler_t *next = __preinit_array_start; next != __preinit_array_end; next++) (*next)();
}

static void run_handlers(void) {
    while (latest || handler_count) {
        struct destructor *next = latest;
        if (next && next->earlier_handlers >= handler_count) {
            latest = next->earlier;
            next->destroy(next->object);
        } else {
            handlers[--handler_count]();
        }
    }
}

// Compilers do not look at its result, so a failure must not be left to that.
int __cxa_atexit(void (*destroy)(void *), void *object, void *library) {
    struct destructor *entry = malloc(4 * sizeof(void *));
    if (!entry) __fail("\n__cxa_atexit: ", "out of memory");
    entry->destroy = destroy;
    entry->object = object;
    entry->earlier_handlers = handler_count;
    entry->earlier = latest;
    latest = entry;
    before_exit = run_handlers;
    return 0;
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

// There is no source of random numbers. A string that overruns its buffer cannot hold these bytes.
size_t __stack_chk_guard = 0xff0d0a00;

void __stack_chk_fail(void) { __fail("\n", "stack smashing detected"); }

void __assertion_failed(const char *place, const char *function, const char *message) {
    __print(place);
    __fail(function, message);
}

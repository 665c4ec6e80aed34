// Uses each kind of section that the scripts beside this file place. Its status is 42 if all is well.
typedef int command(int);
typedef void constructor(void);
extern command *const first_command[], *const last_command[];
extern constructor *const __init_array_start[], *const __init_array_end[];

volatile int initialised[5] = {1, 2, 3, 4, 5};
volatile char small = 6;
volatile int zeroed[7], order;
static const volatile short constants[3] = {7, 8, 9};

static int twice(int x) { return x + x; }
static int next(int x) { return x + 1; }
__attribute__((used, section(".command.b"))) static command *const second = twice;
__attribute__((used, section(".command.a"))) static command *const first = next;

__attribute__((constructor)) static void last(void) { order = order + order + 1; }
__attribute__((constructor(200))) static void early(void) { order = 3; }

int unused_function(int x) { return x + initialised[1]; }
int unused_variable[9] = {1};

int start(void) {
  for (constructor *const *at = __init_array_start; at < __init_array_end; at++) (*at)();
  int value = initialised[4] + small + zeroed[6] - constants[0] + order + 9;
  for (command *const *at = first_command; at < last_command; at++) value = (*at)(value);
  return value;
}

/* Variables of every kind in C. A debugger stops in each call of `stop`, in the order of their
   numbers, and goes up to the caller. Each `//:` line after the call is then a command, and what it
   must print. A `//0:` line holds only without optimisation. Nothing here needs a library. */

enum colour { RED, GREEN = 5, BLUE = -2 };
typedef unsigned short count_t;

struct packet {
  unsigned kind : 3;
  int delta : 5;
  unsigned wide : 11;
  enum colour colour;
  const char *name;
  struct packet *next;
  union {
    long whole;
    unsigned char bytes[2];
  };
  short grid[2][3];
};

volatile int seed = 3;
int total = 40;
static long hidden = -7;
static long other = 9;
const count_t limits[3] = {10, 20, 30};
struct packet last = {5, -9, 1500, BLUE, "last", 0, {.bytes = {1, 2}}, {{1, 2, 3}, {4, 5, 6}}};
double ratio = 1.5;
static const int folded = 77;

__attribute__((noinline)) void stop(int number) { seed = seed + number - number; }
__attribute__((noinline)) void keep(const void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

__attribute__((noinline)) int arguments(int first, long long second, char letter, struct packet *packet) {
  int sum = first + letter;
  stop(1);
  //: print first => = 3
  //: print second => = -5000000000
  //: print letter => = 97 'a'
  //: print sum => = 100
  //: print packet->delta => = -9
  //: print packet->grid[1][2] => = 6
  //: print total => = 40
  //: print hidden => = -4
  //: print other => = 12
  //: print limits => = {10, 20, 30}
  //: print ratio => = 1.5
  //: print last.colour => = BLUE
  //: print last.bytes[1] => = 2
  //: print *last.name => = 108 'l'
  //: print sizeof(last.grid) => = 12
  //0: print folded => = 77
  return (sum ^ first) * letter + (second < seed) + (second == -seed) + packet->kind + folded;
}

__attribute__((noinline)) int aggregates(int n) {
  struct packet local = {n, -n, 2047, GREEN, "local", &last};
  int squares[4] = {0, n, n * n, 27};
  int (*callback)(int) = aggregates;
  keep(&local);
  keep(squares);
  keep(&callback);
  stop(2);
  //: print local => {kind = 3, delta = -3, wide = 2047, colour = GREEN, name = 0x
  //: print local.name => "local"
  //: print local.next->wide => = 1500
  //: print squares => = {0, 3, 9, 27}
  //: print squares[2] + local.delta => = 6
  //: print callback => <aggregates>
  keep(&local);
  return squares[1];
}

static inline __attribute__((always_inline)) int scaled(int value, int factor) {
  int product = value * factor;
  stop(3);
  //: print value => = 4
  //: print factor => = 7
  //: print product => = 28
  //: backtrace => scaled (value=4, factor=7)
  //: up => inlining (n=3)
  //: print n => = 3
  return (product ^ seed) * value;
}

__attribute__((noinline)) int inlining(int n) { return scaled(n + 1, 7) ^ n; }

__attribute__((noinline)) int blocks(int n) {
  static int calls = 10;
  int shadowed = seed + 1;
  calls++;
  keep(&calls);
  {
    int shadowed = seed + 2;
    int run[n];
    for (int i = 0; i < n; i++) run[i] = 10 * i;
    keep(run);
    stop(4);
    //: print shadowed => = 5
    //: print calls => = 11
    //0: print run => = {0, 10, 20}
    keep(run);
    total = shadowed;
  }
done:
  stop(5);
  //: print shadowed => = 4
  return shadowed;
}

/* Nothing reads these after the first call, and their addresses are not in the frame. */
__attribute__((noinline)) struct packet elsewhere(struct packet copy, int n) {
  struct packet result = {copy.kind + 1};
  short early[n], late[n];
  early[0] = 11;
  late[0] = 12;
  char far[90];
  far[89] = 13;
  long beyond = 70000;
  keep(far);
  stop(6);
  //0: print copy.wide => = 1500
  //0: print result.kind => = 6
  //0: print early[0] => = 11
  //0: print late[0] => = 12
  //: print far[89] => = 13
  //: print beyond => = 70000
  keep(far);
  return result;
}

int main(void) {
  hidden += seed;
  other += seed;
  int result = arguments(seed, -5000000000 + seed - 3, 'a' + seed - 3, &last);
  keep(limits);
  result += aggregates(seed);
  result += inlining(seed);
  result += blocks(seed);
  result += elsewhere(last, seed).kind;
  return result + hidden + other == 0;
}

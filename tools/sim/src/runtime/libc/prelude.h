// What all of the runtime's C sees, besides `va_list` and each definition that is not static.

typedef unsigned _BitInt($POINTER_BITS) size_t;
typedef unsigned short uint16_t;
typedef _BitInt(32) int32_t;
typedef unsigned _BitInt(32) uint32_t;
typedef struct file FILE;

// As in the headers.
enum { NULL = 0, EOF = -1, ENOMEM = 12, EINVAL = 22, EDOM = 33, ERANGE = 34 };
enum { EOVERFLOW = 75, EILSEQ = 84, INT_MAX = (1 << (8 * sizeof(int) - 1)) - 1 };

// These are in IR.
int putchar(int character);
void abort(void);
void _exit(int status);

static inline int is_digit(int character) { return (unsigned)(character - '0') < 10; }

// Turns a letter to lower case, and nothing else into a letter.
static inline int fold_case(int character) { return character | 32; }

// Where formatted text goes.
struct sink {
    int is_console;
    char *buffer;
    // How many characters the buffer takes.
    size_t room;
    // How many were written, or would have been. It stops just past INT_MAX.
    unsigned count;
};

// The flags of a conversion, in the order of "-+ #0'".
enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };

// One conversion of a format.
struct field {
    int flags;
    unsigned width;
    // Negative if there is none.
    int precision;
    int conversion;
    // The sign and the base's prefix, which stand before any zeros of padding.
    char prefix[3];
    int prefix_length;
};

// A number in fixed point, with four decimal digits in each limb.
struct decimal {
    uint16_t *limbs;
    int size;
    // The first limb of the fraction.
    int point;
    // The limbs outside first..end count as zero, and are not initialised.
    int first;
    int end;
};

// A `struct decimal` needs this many for the digits of any float, as an integer.
enum { SIGNIFICAND_LIMBS = 10 };

enum { FINITE = 0, UNBOUNDED = 1, NOT_A_NUMBER = 2 };

// A float of any format: nibbles[0].nibbles[1..=count] in hexadecimal, times 2^power.
struct binary {
    int kind;
    int negative;
    int power;
    int count;
    char nibbles[29];
};

// A float that was read: a `struct decimal` below one, times 2^power.
struct parsed {
    int kind;
    int negative;
    long power;
    // Whether digits other than zero were dropped.
    int inexact;
};

// ctype.h, in the C locale.

int isascii(int c) { return (unsigned)c < 128; }
int isdigit(int c) { return is_digit(c); }
int islower(int c) { return (unsigned)(c - 'a') < 26; }
int isupper(int c) { return (unsigned)(c - 'A') < 26; }
int isalpha(int c) { return (unsigned)(fold_case(c) - 'a') < 26; }
int isalnum(int c) { return is_digit(c) || isalpha(c); }
int isxdigit(int c) { return is_digit(c) || (unsigned)(fold_case(c) - 'a') < 6; }
int isblank(int c) { return c == ' ' || c == '\t'; }
int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
int iscntrl(int c) { return (unsigned)c < ' ' || c == 127; }
int isprint(int c) { return c >= ' ' && c <= '~'; }
int isgraph(int c) { return c > ' ' && c <= '~'; }
int ispunct(int c) { return isgraph(c) && !isalnum(c); }
int toascii(int c) { return c & 127; }
int tolower(int c) { return isupper(c) ? c + ('a' - 'A') : c; }
int toupper(int c) { return islower(c) ? c - ('a' - 'A') : c; }

// The value of a digit in any base up to 36, or 36 if `c` is none.
int __digit_value(int c) {
    return is_digit(c) ? c - '0' : isalpha(c) ? fold_case(c) - 'a' + 10 : 36;
}

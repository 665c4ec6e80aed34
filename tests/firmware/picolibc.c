// Uses picolibc's formatted input and output, its mathematics, its heap and its thread-local errno.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int put(char character, FILE *file) { return *(volatile char *)-16 = character; }
static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdout = &console;

void _exit(int status) {
  for (;;) *(volatile char *)-8 = status;
}

int main(void) {
  double *angle = malloc(sizeof *angle);
  sscanf("0.5", "%lf", angle);
  strtol("99999999999999999999", NULL, 10);
  printf("%.6f %d\n", sin(*angle), errno == ERANGE);
  return 0;
}

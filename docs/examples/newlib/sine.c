#include <math.h>
#include <stdio.h>

int main(void) {
  char name[8];
  double angle;
  if (sscanf("angle 0.5", "%7s %lf", name, &angle) != 2) return 1;
  printf("sin of the %s %g is %.15f\n", name, angle, sin(angle));
  return 0;
}

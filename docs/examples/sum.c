int putchar(int);
int total;
int table[4] = {10, 20, 30, 40};

int add(int x) {
  total += x;
  return total;
}

int factorial(int n) {
  int result = 1;
  if (n > 1)
    result = n * factorial(n - 1);
  return result;
}

int main(void) {
  for (int i = 0; i < 4; i++)
    add(table[i]);
  putchar('!');
  total += factorial(4);
  return total;
}

// Under --coverage the notes file is named after the object, and the program links and writes its counts.
// RUN: mkdir d; $CC --target=x86_64-linux-gnu --coverage -c "$F" -o d/a.o; test -s d/a.gcno
// RUN: cc="$CC --target=x86_64-linux-gnu --coverage"; $cc -c "$F" -o a.o; $cc a.o -o a; ./a; test -s a.gcda
// RUN: $CC --target=x86_64-linux-gnu --coverage "$F" -o a; ./a; test -s ./*coverage.gcda

int main(void) { return 0; }

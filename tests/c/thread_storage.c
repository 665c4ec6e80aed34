/* A shared library's thread-local variables, in the two dynamic models. */
_Thread_local long general = 100;
static _Thread_local long local = 200;

long count_in_library(void) { return ++general + ++local; }

/* Loaded with dlopen. It reaches back into the program and its library. */
extern int owned;
int hook(int);

static _Thread_local int calls = 5;

int plugin(int x) { return hook(x) + owned + calls++; }

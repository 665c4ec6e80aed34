// stdio.h for the console. Both output streams are `putchar`, with no buffer; input is `getchar`.

// Nothing is behind a stream, so any three addresses do.
FILE *stdin = (FILE *)1;
FILE *stdout = (FILE *)2;
FILE *stderr = (FILE *)3;

static int at_end;

int getchar(void) { return EOF; }

int __print(const char *text) {
    while (*text) {
        if (putchar(*text++) == EOF) return EOF;
    }
    return 0;
}

int puts(const char *text) { return __print(text) == EOF ? EOF : putchar('\n'); }
int fputs(const char *text, FILE *stream) { return __print(text); }
int fputc(int character, FILE *stream) { return putchar((unsigned char)character); }
int putc(int character, FILE *stream) { return putchar((unsigned char)character); }

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    const char *next = items;
    for (size_t done = 0; done < count; done++) {
        for (size_t left = size; left; left--) {
            if (putchar(*next++) == EOF) return done;
        }
    }
    return size ? count : 0;
}

void perror(const char *prefix) {
    const char *message = strerror(errno);
    if (prefix && *prefix) {
        __print(prefix);
        __print(": ");
    }
    __print(message);
    putchar('\n');
}

int fgetc(FILE *stream) {
    int character = getchar();
    at_end = character == EOF;
    return character;
}

int getc(FILE *stream) { return fgetc(stream); }

char *fgets(char *line, int size, FILE *stream) {
    int length = 0;
    int character = 0;
    while (length < size - 1 && character != '\n' && (character = fgetc(stream)) != EOF) {
        line[length++] = character;
    }
    if (size < 1 || (character == EOF && !length)) return NULL;
    line[length] = 0;
    return line;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    char *next = items;
    for (size_t done = 0; done < count; done++) {
        for (size_t left = size; left; left--) {
            int character = fgetc(stream);
            if (character == EOF) return done;
            *next++ = character;
        }
    }
    return size ? count : 0;
}

int feof(FILE *stream) { return stream == stdin && at_end; }
int ferror(FILE *stream) { return 0; }

void clearerr(FILE *stream) {
    if (stream == stdin) at_end = 0;
}

int fflush(FILE *stream) { return 0; }
int setvbuf(FILE *stream, char *buffer, int mode, size_t size) { return 0; }
void setbuf(FILE *stream, char *buffer) {}

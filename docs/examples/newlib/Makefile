# Builds newlib for any CPU that dagsmith knows, as include/ and libc.a in the working folder.
#
#   make -f PATH/Makefile NEWLIB=newlib-3.3.0/newlib CC='mycpu cc'
#
# newlib's own configure script knows only a fixed list of CPUs, so this takes its place.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
CFLAGS = -O2
FLAGS = $(CFLAGS) -w -std=gnu11 -fno-builtin -ffunction-sections -fdata-sections -nostdlibinc -isystem include \
        -D_COMPILING_NEWLIB -I$(<D) -I$(NEWLIB)/libm/common

FOLDERS = $(addprefix libc/,ctype errno locale misc reent search signal stdio stdlib string syscalls time) \
          libm/common libm/math
# Other configurations' files, those that are built below, and a database that needs a file system.
SKIPPED = nano-% mallocr %64r init hash% ndbm hcreate% arc4random% sb_charsets
FILES = $(wildcard $(FOLDERS:%=$(NEWLIB)/%/*.c))
PLAIN = $(filter-out $(SKIPPED),$(basename $(notdir $(FILES))))
vpath %.c $(FOLDERS:%=$(NEWLIB)/%) $(HERE)

# Each of these is one source, compiled in several ways.
FORMATS = vfprintf vfscanf vfwprintf vfwscanf
MALLOC = MALLOC FREE REALLOC CALLOC MEMALIGN VALLOC PVALLOC MALLINFO MALLOC_STATS MALLOC_USABLE_SIZE MALLOPT
VARIANTS = $(foreach kind,string integer both,$(FORMATS:%=%.$(kind))) $(MALLOC:%=%.malloc)

libc.a: $(patsubst %,objects/%.o,$(PLAIN) $(VARIANTS) board)
	rm -f $@
	$(AR) qcS $@ $^

objects/%.o: %.c | include
	$(CC) $(FLAGS) -c $< -o $@
objects/%.string.o: %.c | include
	$(CC) $(FLAGS) -DSTRING_ONLY -c $< -o $@
objects/%.integer.o: %.c | include
	$(CC) $(FLAGS) -DINTEGER_ONLY -c $< -o $@
objects/%.both.o: %.c | include
	$(CC) $(FLAGS) -DSTRING_ONLY -DINTEGER_ONLY -c $< -o $@
objects/%.malloc.o: mallocr.c | include
	$(CC) $(FLAGS) -DINTERNAL_NEWLIB -DDEFINE_$* -c $< -o $@

# setjmp depends on the CPU's registers, so it and its header come from dagsmith's runtime.
include:
	mkdir -p objects
	cp -R $(NEWLIB)/libc/include include
	cp $(HERE)newlib.h include
	sed 's/^#undef \(__NEWLIB__\)/#define \1 3/' $(NEWLIB)/_newlib_version.hin >include/_newlib_version.h
	{ echo '#include <newlib.h>'; cat $(NEWLIB)/libc/include/machine/ieeefp.h; } >include/machine/ieeefp.h
	rm include/setjmp.h

/* glibc's headers include this list of unimplemented functions when floats are in software.
   Debian ships only the one for an FPU. */

/* A PE file: its exports, imports, COFF symbols and unwind tables. */
#include "binaries.h"

/* Under this name it is also searched for the roots of threads. */
void fuzz(struct cursor input) {
    read_binary(input, "/dev/null/ntdll.dll");
}

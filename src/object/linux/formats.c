#include "object/format.h"

const struct object_format *const object_formats[] = {&elf_format, &pe_format, NULL};
const char object_formats_phrase[] = "an ELF or PE file";

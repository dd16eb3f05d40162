#include "object/format.h"

const struct object_format *const object_formats[] = {&pe_format, NULL};
const char object_formats_phrase[] = "a PE file";

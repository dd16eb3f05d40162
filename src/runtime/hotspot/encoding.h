/* The VM's packed numbers, line tables and names. */
#ifndef PERCH_RUNTIME_HOTSPOT_ENCODING_H
#define PERCH_RUNTIME_HOTSPOT_ENCODING_H

#include "base/buffer.h"
#include "base/cursor.h"

/* One to five bytes, in the code of that release. */
uint32_t packed_number(struct cursor *cursor, unsigned jdk);
/* The source line of a bytecode; 0 if the table has none for it. */
uint32_t line_of_bytecode(struct cursor table, unsigned jdk, uint32_t index);

/* Appends a name that is in the class file's variant of UTF-8, as UTF-8. */
void append_java_text(struct buffer *buffer, struct cursor text);
/* Likewise, with dots for slashes, and without the address that ends a hidden class's name. */
void append_class_name(struct buffer *buffer, struct cursor name);

#endif

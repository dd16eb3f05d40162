#ifndef PERCH_OBJECT_PE_SYMBOLIZER_H
#define PERCH_OBJECT_PE_SYMBOLIZER_H

#include "object/symbolizer.h"

/* Quick names come from the file alone. The PDB is left to symbolizer_locate, which keeps DbgHelp
 * to one thread and a symbol server from holding up the recorder. */
struct symbolizer *pe_symbolizer_new(const struct binary *binary);

#endif

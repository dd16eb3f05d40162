/* Names the addresses of one binary. Everything is loaded on first use. One thread at a time may
 * use a symbolizer. Addresses are as linked. What it gives lasts until its next call. */
#ifndef PERCH_OBJECT_SYMBOLIZER_H
#define PERCH_OBJECT_SYMBOLIZER_H

#include "object/binary.h"
#include "object/debug_server.h"
#include "profile/model.h"

struct symbolizer;

/* `binary` must outlive it. */
struct symbolizer *symbolizer_new(const struct binary *binary);
/* Accepts NULL. */
void symbolizer_free(struct symbolizer *symbolizer);
/* Lets symbolizer_locate ask for a debug file that this machine lacks. `server` may be NULL, and
 * must outlive it. */
void symbolizer_use_server(struct symbolizer *symbolizer, struct debug_server *server);

/* The function at `address`, from symbol tables on this machine: quick. One without a symbol is
 * "module+0xSTART", by its start in the unwind table. False if not even that is known. */
bool symbolizer_function(struct symbolizer *symbolizer, uint64_t address,
                         struct profile_function *function);
/* The function that a call through that slot of the GOT or an import table reaches, or NULL. */
const char *symbolizer_slot(struct symbolizer *symbolizer, uint64_t slot);
/* Whether symbolizer_locate may know more than symbolizer_function. Quick. */
bool symbolizer_may_have_lines(struct symbolizer *symbolizer);
/* The source lines and inlined functions at `address`, innermost first and the real function last.
 * May take seconds, or ask debuginfod. 0 if it adds nothing to symbolizer_function. */
size_t symbolizer_locate(struct symbolizer *symbolizer, uint64_t address,
                         const struct profile_location **locations);
/* Takes a warning that the user should see, such as a debug file that does not match; or NULL. */
const char *symbolizer_take_warning(struct symbolizer *symbolizer);

#endif

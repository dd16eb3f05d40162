/* What stands for a PE image's build ID: the GUID and age of its CodeView record, or else the time
 * stamp, size and checksum in its header. In hexadecimal they read as Microsoft's tools print them.
 */
#ifndef PERCH_OBJECT_PE_IDENTITY_H
#define PERCH_OBJECT_PE_IDENTITY_H

#include "object/pe/headers.h"

enum { PE_IDENTITY_LIMIT = PE_GUID_SIZE + 4 };

struct pe_identity {
    uint8_t bytes[PE_IDENTITY_LIMIT];
    size_t size;
};

struct pe_identity pe_identity_of(const struct pe_headers *headers);
struct pe_identity pe_identity_of_stamp(struct pe_stamp stamp);
/* Whether another build is sure to have another: not if the linker left all but the size zero. */
bool pe_identity_is_telling(const struct pe_headers *headers);
/* Takes either kind, whatever the image has. A stamp without a time matches any time, as ETW leaves
 * it out. */
bool pe_identity_matches(const struct pe_headers *headers, const uint8_t *bytes, size_t size);

#endif

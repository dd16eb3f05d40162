#include "object/format.h"

#include "base/text.h"
#include "object/pe/identity.h"
#include "object/pe/symbolizer.h"
#include "object/pe/tables.h"

/* .NET on Linux maps PE files with a machine number of its own. Its perf map names their code. */
static bool read_layout(const struct binary *binary, struct binary_layout *layout) {
    struct pe_file file;
    if (!pe_file_open(&file, binary) || !file.headers.arch) {
        pe_file_close(&file);
        return false;
    }
    struct pe_identity identity = pe_identity_of(&file.headers);
    struct buffer hex = {0};
    if (pe_identity_is_telling(&file.headers))
        buffer_append_hex(&hex, identity.bytes, identity.size);
    *layout = (struct binary_layout){file.headers.arch, file.headers.entry, .is_mapped_whole = true,
                                     .build_id = buffer_text(&hex)};
    vec_each (section, &file.headers.sections)
        vec_push(&layout->segments, (struct segment){section->address, section->file_offset,
                                                     section->file_size, section->is_code});
    pe_file_close(&file);
    return true;
}

static struct stepper *stepper_new(const struct binary *binary) {
    return pdata_stepper_new(&pe_tables_new(binary)->source);
}

const struct object_format pe_format = {read_layout, stepper_new, pe_symbolizer_new};

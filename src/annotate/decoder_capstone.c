#include "annotate/decoder.h"

#include "os/library.h"

#include <capstone/capstone.h>

#define TEXT_OF(macro) SPELLED(macro)
#define SPELLED(value) #value
#define LIBRARY_FILE "libcapstone.so." TEXT_OF(CS_API_MAJOR)
#define LIBRARY_PACKAGE "libcapstone" TEXT_OF(CS_API_MAJOR)

struct capstone {
    __typeof__(cs_open) *cs_open;
    __typeof__(cs_close) *cs_close;
    __typeof__(cs_option) *cs_option;
    __typeof__(cs_malloc) *cs_malloc;
    __typeof__(cs_free) *cs_free;
    __typeof__(cs_disasm_iter) *cs_disasm_iter;
};

struct decoder {
    struct capstone library;
    csh handle;
    cs_insn *instruction;
};

static const struct {
    cs_arch arch;
    cs_mode mode;
} targets[ARCH_COUNT] = {
    [ARCH_X86_64] = {CS_ARCH_X86, CS_MODE_64},
    [ARCH_I386] = {CS_ARCH_X86, CS_MODE_32},
    [ARCH_ARM64] = {CS_ARCH_ARM64, CS_MODE_ARM},
    [ARCH_ARM32] = {CS_ARCH_ARM, CS_MODE_ARM},
    [ARCH_THUMB] = {CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS},
};

static bool start(struct decoder *decoder, enum arch arch, bool intel_syntax, struct error *error) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct capstone, cs_open),
        LIBRARY_FUNCTION(struct capstone, cs_close),
        LIBRARY_FUNCTION(struct capstone, cs_option),
        LIBRARY_FUNCTION(struct capstone, cs_malloc),
        LIBRARY_FUNCTION(struct capstone, cs_free),
        LIBRARY_FUNCTION(struct capstone, cs_disasm_iter),
    };
    struct capstone *library = &decoder->library;
    if (!library_load(LIBRARY_FILE, LIBRARY_PACKAGE, functions, COUNT_OF(functions), library,
                      error))
        return false;
    if (arch == ARCH_UNKNOWN ||
        library->cs_open(targets[arch].arch, targets[arch].mode, &decoder->handle) != CS_ERR_OK)
        return error_set(error, "cannot disassemble code for the machine '%s'", arch_name(arch));
    if (targets[arch].arch == CS_ARCH_X86 && !intel_syntax)
        library->cs_option(decoder->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    decoder->instruction = library->cs_malloc(decoder->handle);
    return decoder->instruction || error_set(error, "Capstone is out of memory");
}

struct decoder *decoder_open(enum arch arch, bool intel_syntax, struct error *error) {
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    if (start(decoder, arch, intel_syntax, error))
        return decoder;
    decoder_close(decoder);
    return NULL;
}

void decoder_close(struct decoder *decoder) {
    if (decoder && decoder->instruction)
        decoder->library.cs_free(decoder->instruction, 1);
    if (decoder && decoder->handle)
        decoder->library.cs_close(&decoder->handle);
    free(decoder);
}

bool decoder_read(struct decoder *decoder, struct cursor code, uint64_t address,
                  struct decoded *instruction) {
    const cs_insn *found = decoder->instruction;
    if (!decoder->library.cs_disasm_iter(decoder->handle, &code.next, &code.left, &address,
                                         decoder->instruction))
        return false;
    instruction->size = found->size;
    snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "%s", found->mnemonic);
    snprintf(instruction->operands, sizeof instruction->operands, "%s", found->op_str);
    return true;
}

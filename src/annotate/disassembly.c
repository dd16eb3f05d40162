#include "annotate/disassembly.h"

#include "annotate/x86_length.h"
#include "base/text.h"

static bool is_x86(enum arch arch) {
    return arch == ARCH_X86_64 || arch == ARCH_I386;
}

/* The length that the encoding alone gives, or 0. */
static size_t certain_size(const struct machine_code *code) {
    struct cursor bytes = code->bytes;
    if (is_x86(code->arch))
        return x86_extension_length(bytes, code->arch == ARCH_X86_64);
    return code->arch == ARCH_THUMB && cursor_u16(&bytes) < 0xe800 ? 2 : 4;
}

/* Cuts it short where another is known to begin: then this one is data, or a mistake. */
static size_t size_in_step(const struct machine_code *code, size_t size) {
    for (size_t i = 1; i < size; i++)
        if (i == code->bytes.left || map_get(code->known_starts, code->address + i))
            return i;
    return size;
}

static bool is_branch(enum arch arch, const char *mnemonic) {
    const char *space = strrchr(mnemonic, ' '), *word = space ? space + 1 : mnemonic;
    if (is_x86(arch))
        return word[0] == 'j' || text_starts_with(word, "call") || text_starts_with(word, "loop");
    static const char *const others[] = {"bic", "bf", "bkpt", "brk", "bti"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts_with(word, others[i]))
            return false;
    return word[0] == 'b' || text_starts_with(word, "cb") || text_equal(word, "tbz") ||
           text_equal(word, "tbnz");
}

/* "0x1f(%rip)" or "[rip - 0x1f]". */
static bool find_displacement(const char *operands, int64_t *displacement) {
    const char *intel = strstr(operands, "[rip "), *end = strstr(operands, "(%rip)");
    if (intel && strlen(intel) > strlen("[rip + "))
        *displacement = strtoll(intel + strlen("[rip + "), NULL, 0) * (intel[5] == '-' ? -1 : 1);
    else if (end) {
        while (end > operands && !strchr(" *:", end[-1]))
            end--;
        *displacement = strtoll(end, NULL, 0);
    } else
        return false;
    return true;
}

static void find_reference(enum arch arch, const struct decoded *decoded,
                           struct instruction *instruction) {
    const char *last = strrchr(decoded->operands, is_x86(arch) ? ',' : '#');
    int64_t displacement;
    if (is_branch(arch, decoded->mnemonic) &&
        text_to_u64(last ? last + 1 : decoded->operands, &instruction->target)) {
        instruction->reference = REFERENCE_BRANCH;
    } else if (find_displacement(decoded->operands, &displacement)) {
        instruction->reference = REFERENCE_MEMORY;
        instruction->target = instruction->address + instruction->size + (uint64_t)displacement;
    }
}

static const char *spell_unknown(const uint8_t *bytes, size_t size, struct arena *arena) {
    struct buffer text = {0};
    buffer_append_text(&text, UNKNOWN_INSTRUCTION);
    for (size_t i = 0; i < size; i++)
        buffer_printf(&text, " %02x", bytes[i]);
    const char *kept = arena_strdup(arena, buffer_text(&text));
    vec_free(&text);
    return kept;
}

/* Capstone also gets the length of some AVX-512 instructions wrong, and then their meaning. */
static struct instruction read_instruction(struct decoder *decoder, const struct machine_code *code,
                                           struct arena *arena) {
    struct decoded decoded = {.size = 1};
    bool known = decoder_read(decoder, code->bytes, code->address, &decoded);
    size_t certain = certain_size(code);
    struct instruction instruction = {code->address,
                                      size_in_step(code, certain ? certain : decoded.size)};
    if (!known || instruction.size != decoded.size) {
        instruction.text = spell_unknown(code->bytes.next, instruction.size, arena);
        return instruction;
    }
    instruction.text = *decoded.operands
                           ? arena_printf(arena, "%-7s %s", decoded.mnemonic, decoded.operands)
                           : arena_strdup(arena, decoded.mnemonic);
    find_reference(code->arch, &decoded, &instruction);
    return instruction;
}

bool disassemble(struct machine_code code, bool intel_syntax, struct arena *arena,
                 instruction_vec *instructions, struct error *error) {
    struct decoder *decoder = decoder_open(code.arch, intel_syntax, error);
    if (!decoder)
        return false;
    while (code.bytes.left) {
        vec_push(instructions, read_instruction(decoder, &code, arena));
        cursor_bytes(&code.bytes, vec_last(instructions).size);
        code.address += vec_last(instructions).size;
    }
    decoder_close(decoder);
    return true;
}

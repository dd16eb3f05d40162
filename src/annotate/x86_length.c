#include "annotate/x86_length.h"

enum { ESCAPE = 0x0f, VEX_3 = 0xc4, VEX_2 = 0xc5, EVEX = 0x62, LONGEST_INSTRUCTION = 15 };
enum opcode_map { MAP_0F = 1, MAP_0F38, MAP_0F3A };

static bool is_prefix(uint8_t byte, bool is_64_bit) {
    return (byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte)) ||
           (is_64_bit && (byte & 0xf0) == 0x40);
}

static void skip_operands(struct cursor *code) {
    uint8_t form = cursor_u8(code);
    unsigned mode = form >> 6, base = form & 7;
    if (mode != 3 && base == 4)
        base = cursor_u8(code) & 7;
    cursor_bytes(code, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

static bool has_immediate(unsigned map, uint8_t opcode) {
    return map == MAP_0F3A || (map == MAP_0F && opcode &&
                               strchr("\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6", opcode));
}

/* System calls, jumps and the like, which are all old enough to be known. */
static bool lacks_operand_byte(uint8_t opcode) {
    return (opcode >= 0x04 && opcode <= 0x0f && opcode != 0x0d) || (opcode & 0xf8) == 0x20 ||
           (opcode & 0xf8) == 0x30 || (opcode >= 0x77 && opcode <= 0x79) ||
           (opcode & 0xf0) == 0x80 || ((opcode & 0xf0) == 0xa0 && (opcode & 7) < 3) ||
           (opcode & 0xf8) == 0xc8 || opcode == 0xb9 || opcode == 0xff;
}

/* Leaves the cursor at the opcode. 0 if the instruction is not of the kind. */
static unsigned read_legacy_map(struct cursor *code) {
    uint8_t next = code->left ? code->next[0] : 0xff;
    if (next != 0x38 && next != 0x3a)
        return lacks_operand_byte(next) ? 0 : MAP_0F;
    cursor_u8(code);
    return next == 0x38 ? MAP_0F38 : MAP_0F3A;
}

/* In 32-bit code the same bytes begin old instructions, unless the two highest bits follow. */
static unsigned read_vector_map(struct cursor *code, uint8_t lead, bool is_64_bit) {
    uint8_t first = cursor_u8(code);
    if (!is_64_bit && first < 0xc0)
        return 0;
    cursor_bytes(code, lead == EVEX ? 2 : lead == VEX_3 ? 1 : 0);
    return lead == EVEX ? first & 7 : lead == VEX_3 ? first & 0x1f : MAP_0F;
}

size_t x86_extension_length(struct cursor code, bool is_64_bit) {
    size_t before = code.left;
    uint8_t lead = cursor_u8(&code);
    while (is_prefix(lead, is_64_bit))
        lead = cursor_u8(&code);
    bool vector = lead == VEX_2 || lead == VEX_3 || lead == EVEX;
    unsigned map = vector           ? read_vector_map(&code, lead, is_64_bit)
                   : lead == ESCAPE ? read_legacy_map(&code)
                                    : 0;
    uint8_t opcode = cursor_u8(&code);
    if (map != MAP_0F || opcode != 0x77) /* vzeroupper */
        skip_operands(&code);
    cursor_bytes(&code, has_immediate(map, opcode));
    size_t length = before - code.left;
    return map && !code.failed && length <= LONGEST_INSTRUCTION ? length : 0;
}

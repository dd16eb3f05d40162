#include "unwind/x86_instruction.h"

#include "base/alloc.h"
#include "unwind/machine.h"

enum { LONGEST = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* What follows each opcode.
 *   . nothing    b, w, d  a constant of 1, 2 or 4 bytes    z  of 4, or 2 after prefix 66
 *   q  of 8 bytes    v  as z, or 8 with REX.W    m  a ModRM byte    B, Z  that and b or z
 *   t, T  as B or Z for a test, else as m    p  it is a prefix    x  an escape    ! not known */
static const char one_byte_forms[] = "mmmmbz!!mmmmbz!x" /* 0 */
                                     "mmmmbz!!mmmmbz!!"
                                     "mmmmbzp!mmmmbzp!"
                                     "mmmmbzp!mmmmbzp!"
                                     "!!!!!!!!!!!!!!!!" /* 4 */
                                     "................"
                                     "!!xmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZ!Bmmmmmmmmmmmm" /* 8 */
                                     "..........!....."
                                     "qqqq....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZ!.!!.b!!" /* c */
                                     "mmmm!!!.mmmmmmmm"
                                     "bbbbbbbbdd!b...."
                                     "p!pp..tT......mm";

static const char two_byte_forms[] = "mmmm!.!!!!!!!m!!" /* 0 */
                                     "mmmmmmmmmmmmmmmm"
                                     "!!!!!!!!mmmmmmmm"
                                     "!.!.!!!!x!x!!!!!"
                                     "mmmmmmmmmmmmmmmm" /* 4 */
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mm!!mmmm"
                                     "dddddddddddddddd" /* 8 */
                                     "mmmmmmmmmmmmmmmm"
                                     "!!.mBm!!!!!mBmmm"
                                     "mmmmmmmmm!Bmmmmm"
                                     "mmBmBBBm........" /* c */
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmm!";

struct prefixes {
    uint8_t rex;
    bool narrow;
};

static int64_t signed_number(struct cursor *code, size_t size) {
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (int64_t)((cursor_uint(code, size) ^ sign) - sign);
}

/* Gives the byte after them. */
static uint8_t read_prefixes(struct cursor *code, struct prefixes *prefixes) {
    uint8_t byte = cursor_u8(code);
    for (; one_byte_forms[byte] == 'p'; byte = cursor_u8(code))
        prefixes->narrow |= byte == 0x66;
    if (byte >> 4 != 4)
        return byte;
    prefixes->rex = byte;
    return cursor_u8(code);
}

/* VEX and EVEX. */
static char read_vector_opcode(struct cursor *code, uint8_t escape) {
    uint8_t first = cursor_u8(code);
    unsigned table = escape == 0xc5 ? 1 : escape == 0xc4 ? first & 0x1f : first & 7;
    cursor_bytes(code, escape == 0xc5 ? 0 : escape == 0xc4 ? 1 : 2);
    char form = two_byte_forms[cursor_u8(code)];
    if (table == 1 && (form == 'B' || form == '.'))
        return form;
    return table == 3 ? 'B' : 'm';
}

/* Gives the form. */
static char read_opcode(struct cursor *code, uint8_t byte, unsigned *opcode) {
    *opcode = byte;
    if (one_byte_forms[byte] != 'x')
        return one_byte_forms[byte];
    *opcode = OPCODE_OTHER;
    if (byte != 0x0f)
        return read_vector_opcode(code, byte);
    byte = cursor_u8(code);
    if (two_byte_forms[byte] == 'x') {
        cursor_u8(code);
        return byte == 0x3a ? 'B' : 'm';
    }
    *opcode = OPCODE_0F + byte;
    return two_byte_forms[byte];
}

static uint8_t extend(unsigned number, bool high) {
    return (uint8_t)((number & 7) + 8 * high);
}

static void read_operands(struct cursor *code, uint8_t rex, struct instruction *instruction) {
    uint8_t modrm = cursor_u8(code), mode = modrm >> 6, base = modrm & 7;
    instruction->reg = extend(modrm >> 3, rex & REX_R);
    instruction->in_memory = mode != 3;
    if (mode != 3 && base == RSP) {
        uint8_t sib = cursor_u8(code);
        instruction->indexed = extend(sib >> 3, rex & REX_X) != RSP;
        base = sib & 7;
    }
    bool no_base = mode == 0 && base == RBP;
    instruction->base = no_base ? NO_BASE : extend(base, rex & REX_B);
    instruction->displacement = signed_number(code, mode == 2 || no_base ? 4 : mode == 1);
}

static size_t immediate_size(char form, struct prefixes prefixes,
                             const struct instruction *instruction) {
    size_t usual = prefixes.narrow && !instruction->wide ? 2 : 4;
    bool is_test = (instruction->reg & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return instruction->wide ? 8 : usual;
    case 't':
        return is_test;
    case 'T':
        return is_test ? usual : 0;
    default:
        return 0;
    }
}

uint8_t x86_64_dwarf_number(uint8_t encoded) {
    static const uint8_t first[] = {X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX,
                                    X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI};
    return encoded < COUNT_OF(first) ? first[encoded] : encoded;
}

bool instruction_decode(struct cursor code, struct instruction *instruction) {
    size_t available = code.left = code.left < LONGEST ? code.left : LONGEST;
    struct prefixes prefixes = {0};
    uint8_t byte = read_prefixes(&code, &prefixes);
    *instruction = (struct instruction){.wide = prefixes.rex & REX_W,
                                        .reg = extend(byte, prefixes.rex & REX_B)};
    char form = read_opcode(&code, byte, &instruction->opcode);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        read_operands(&code, prefixes.rex, instruction);
    instruction->immediate = signed_number(&code, immediate_size(form, prefixes, instruction));
    instruction->size = (unsigned)(available - code.left);
    return !code.failed && form != '!' && form != 'p';
}

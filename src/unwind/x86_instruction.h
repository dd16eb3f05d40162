/* The length and operands of an x86-64 instruction: as much as following the stack pointer takes,
 * at a small part of what a disassembler costs. Registers go by their numbers in the encoding. */
#ifndef PERCH_UNWIND_X86_INSTRUCTION_H
#define PERCH_UNWIND_X86_INSTRUCTION_H

#include "base/cursor.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R13 = 13, GENERAL_REGISTERS = 16, NO_BASE };

/* Added to the opcode: it followed 0F, or is a vector instruction or one of three bytes. */
enum { OPCODE_0F = 0x100, OPCODE_OTHER = 0x200 };

struct instruction {
    unsigned size, opcode;
    bool wide; /* of 64 bits */
    /* The register in the ModRM byte or, if there is none, in the opcode. For some opcodes its low
     * three bits choose the operation. */
    uint8_t reg;
    /* The other operand is the register `base`, or memory at `base` plus `displacement`. */
    bool in_memory, indexed;
    uint8_t base;
    int64_t displacement, immediate;
};

/* The number that `struct registers` has for a register. */
uint8_t x86_64_dwarf_number(uint8_t encoded);
/* False if the bytes are no instruction that is known here. */
bool instruction_decode(struct cursor code, struct instruction *instruction);

#endif

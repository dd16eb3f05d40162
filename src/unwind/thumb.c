/* Thumb, as Cortex-M runs it. It keeps no frame records to follow, so it is walked by unwind tables
 * alone and knows no prologue. */
#include "unwind/walk.h"

enum { BL_MASK = 0xf800, BL_FIRST = 0xf000, BL_SECOND = 0xd000, BLX_MASK = 0xff87, BLX = 0x4780 };

static int32_t offset_of_bl(uint32_t first, uint32_t second) {
    uint32_t sign = first >> 10 & 1;
    uint32_t high = (~(second >> 13 ^ sign) & 1) << 23 | (~(second >> 11 ^ sign) & 1) << 22;
    return (int32_t)(high | (first & 0x3ff) << 12 | (second & 0x7ff) << 1) - (int32_t)(sign << 24);
}

static struct call_site call_before(const struct walk *walk, uint64_t return_address) {
    uint16_t code[2];
    if (!walk->finder->read(walk->finder, return_address - sizeof code, code, sizeof code))
        return (struct call_site){0};
    if ((code[0] & BL_MASK) == BL_FIRST && (code[1] & BL_SECOND) == BL_SECOND)
        return (struct call_site){true, return_address + offset_of_bl(code[0], code[1])};
    return (struct call_site){(code[1] & BLX_MASK) == BLX};
}

static bool is_bare(const struct walk *walk, uint64_t pc, struct bare_frame *frame) {
    return false;
}

static bool sets_frame_pointer(const uint8_t *code, size_t size, uint64_t address) {
    return false;
}

static bool is_signal_return(const struct walk *walk, uint64_t address) {
    return false;
}

const struct machine machine_thumb = {
    .word_size = 4,
    .sp = 13,
    .fp = 7,
    .link = 14,
    .pc = 15,
    .preserved = 0x0ff0, /* r4 to r11 */
    .address_mask = UINT32_MAX - 1,
    .call_before = call_before,
    .is_bare = is_bare,
    .sets_frame_pointer = sets_frame_pointer,
    .is_signal_return = is_signal_return,
};

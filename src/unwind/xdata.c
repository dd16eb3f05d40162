#include "unwind/xdata.h"

enum {
    UWOP_PUSH_NONVOL,
    UWOP_ALLOC_LARGE,
    UWOP_ALLOC_SMALL,
    UWOP_SET_FPREG,
    UWOP_SAVE_NONVOL,
    UWOP_SAVE_NONVOL_FAR,
    UWOP_EPILOG, /* in version 1, this and the next save half a vector register */
    UWOP_SPARE,
    UWOP_SAVE_XMM128,
    UWOP_SAVE_XMM128_FAR,
    UWOP_PUSH_MACHFRAME,
};

enum { HEADER_SIZE = 4, ENTRY_SIZE = 12, FLAG_CHAINED = 4, INFO_IS_ENTRY = 1, EPILOGUE_AT_END = 1 };

static struct pdata_entry take_entry(struct cursor *fields) {
    uint32_t start = cursor_u32(fields), end = cursor_u32(fields);
    return (struct pdata_entry){start, end, cursor_u32(fields)};
}

/* An odd address is that of another entry, whose information this one shares. */
static struct pdata_entry resolve(struct pdata_source *source, struct pdata_entry entry) {
    if (!(entry.info & INFO_IS_ENTRY))
        return entry;
    uint8_t bytes[ENTRY_SIZE];
    struct cursor fields =
        cursor_over(bytes, source->read(source, entry.info - INFO_IS_ENTRY, bytes, sizeof bytes));
    return take_entry(&fields);
}

bool xdata_read(struct pdata_source *source, struct pdata_entry entry, struct xdata *info) {
    entry = resolve(source, entry);
    uint8_t bytes[HEADER_SIZE + sizeof info->codes + 2 + ENTRY_SIZE];
    struct cursor fields =
        cursor_over(bytes, source->read(source, entry.info, bytes, sizeof bytes));
    uint8_t first = cursor_u8(&fields);
    *info = (struct xdata){entry.start, entry.end, first & 7, cursor_u8(&fields)};
    info->codes_size = 2 * (size_t)cursor_u8(&fields);
    uint8_t frame = cursor_u8(&fields);
    info->frame_register = frame & 0xf;
    info->frame_offset = frame & 0xf0;
    const uint8_t *codes = cursor_bytes(&fields, info->codes_size);
    if (codes)
        memcpy(info->codes, codes, info->codes_size);
    if (first >> 3 & FLAG_CHAINED) {
        cursor_bytes(&fields, info->codes_size % 4);
        info->parent = take_entry(&fields);
        fields.failed |= !info->parent.info;
    }
    return entry.info && !fields.failed && (info->version == 1 || info->version == 2);
}

static void set(struct xdata_code *code, enum xdata_action action, uint32_t amount) {
    code->action = action;
    code->amount = amount;
}

bool xdata_next(const struct xdata *info, struct cursor *codes, struct xdata_code *code) {
    if (!codes->left)
        return false;
    uint8_t offset = cursor_u8(codes), both = cursor_u8(codes), number = both >> 4;
    *code = (struct xdata_code){XDATA_OTHER, offset, number};
    switch (both & 0xf) {
    case UWOP_PUSH_NONVOL:
        set(code, XDATA_PUSH, 0);
        break;
    case UWOP_ALLOC_LARGE:
        set(code, XDATA_ALLOCATE, number ? cursor_u32(codes) : 8U * cursor_u16(codes));
        break;
    case UWOP_ALLOC_SMALL:
        set(code, XDATA_ALLOCATE, 8U * number + 8);
        break;
    case UWOP_SET_FPREG:
        set(code, XDATA_SET_FRAME, 0);
        break;
    case UWOP_SAVE_NONVOL:
        set(code, XDATA_SAVE, 8U * cursor_u16(codes));
        break;
    case UWOP_SAVE_NONVOL_FAR:
        set(code, XDATA_SAVE, cursor_u32(codes));
        break;
    case UWOP_EPILOG:
        cursor_bytes(codes, info->version == 1 ? 2 : 0);
        break;
    case UWOP_SAVE_XMM128:
        cursor_bytes(codes, 2);
        break;
    case UWOP_SPARE:
    case UWOP_SAVE_XMM128_FAR:
        cursor_bytes(codes, 4);
        break;
    case UWOP_PUSH_MACHFRAME:
        set(code, XDATA_MACHINE_FRAME, number ? 8 : 0);
        break;
    default:
        cursor_fail(codes);
    }
    return !codes->failed;
}

/* The first code gives the size of them all, and each further one a distance from the end. */
bool xdata_lists_epilogue(const struct xdata *info, uint64_t address) {
    struct cursor codes = xdata_codes(info);
    uint64_t size = 0;
    for (bool is_first = true; info->version == 2 && codes.left; is_first = false) {
        uint8_t low = cursor_u8(&codes), both = cursor_u8(&codes), high = both >> 4;
        if ((both & 0xf) != UWOP_EPILOG)
            break;
        if (is_first)
            size = low;
        uint64_t distance = !is_first ? 256U * high + low : high & EPILOGUE_AT_END ? size : 0;
        if (distance && address - (info->end - distance) < size)
            return true;
    }
    return false;
}

struct pdata_entry xdata_first_part(struct pdata_source *source, struct pdata_entry entry) {
    struct pdata_entry part = entry;
    struct xdata info;
    for (int i = 0; i < XDATA_CHAIN_LIMIT && xdata_read(source, part, &info); i++) {
        if (!info.parent.info)
            return (struct pdata_entry){info.start, info.end, part.info};
        part = info.parent;
    }
    return entry;
}

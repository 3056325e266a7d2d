#include "simd/bytes.h"

/* Write tokens for as long as the cells are short, already known and followed by a separator.
 * A piece of a quoted cell is never known, because only whole cells enter the dictionary. */
PGR_KERNEL uint16_t *PGR_ON(known_cells)(const slot *slots, cursor *line, const char *input_end,
                                         uint16_t *out, const uint16_t *out_end)
{
    const char separator = line->separator;
    const char *const line_end = line->end, *start = line->at;
    /* A cell that starts in these 64 bytes is loaded as a whole word. */
    for (const char *at = start; at < line_end && input_end - at >= 64 + 8; at += 64) {
        uint64_t ends = bytes_find(at, separator);
        if (separator == ' ') ends |= bytes_find(at, '\t');
        if (line_end - at < 64) ends &= ((uint64_t)1 << (line_end - at)) - 1;
        for (; ends; ends &= ends - 1) {
            const char *const end = at + pgr_lowest_bit(ends);
            const int64_t size = end - start;
            if (size > SHORT_CELL || out == out_end) goto done;
            const uint64_t key = short_key(pgr_load_word(start), size);
            const slot *found = &slots[first_slot(key)];
            if (found->key == key || (found = &slots[find_slot(slots, key)])->key == key)
                *out++ = found->token;
            else if (size > 0 || separator != ' ')
                goto done;
            start = end + 1;
        }
    }
done:
    line->at = start;
    return out;
}

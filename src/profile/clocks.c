/* Puts the segments of several hosts, or of several boots, on one clock. */
#include "base/text.h"
#include "base/units.h"
#include "profile/profile.h"

/* On one host, less than this is the clock being trimmed, and its own times are the better. */
#define SAME_BOOT_MARGIN SECOND

static bool has_times(const struct profile_segment *segment) {
    return segment->start && segment->start_wall >= segment->start;
}

/* When its monotonic clock was at zero. */
static uint64_t boot_of(const struct profile_segment *segment) {
    return segment->start_wall - segment->start;
}

static uint64_t shift_of(const struct profile_segment *segment,
                         const struct profile_segment *reference, const char *reference_host) {
    if (!has_times(segment))
        return 0;
    uint64_t shift = boot_of(segment) - boot_of(reference);
    return shift < SAME_BOOT_MARGIN &&
                   text_equal(profile_segment_property(segment, PROPERTY_HOST), reference_host)
               ? 0
               : shift;
}

/* The clock is that of the earliest boot, so that no time falls before its zero. */
void profile_align_clocks(struct profile *profile) {
    const struct profile_segment *earliest = NULL;
    vec_each (segment, &profile->segments)
        if (has_times(segment) && (!earliest || boot_of(segment) < boot_of(earliest)))
            earliest = segment;
    if (!earliest)
        return;
    const char *host = profile_segment_property(earliest, PROPERTY_HOST);
    profile->start = UINT64_MAX;
    profile->end = 0;
    vec_each (segment, &profile->segments) {
        uint64_t shift = shift_of(segment, earliest, host);
        segment->shift += shift;
        segment->start += shift;
        segment->end += shift;
        profile->start = segment->start ? MIN_OF(profile->start, segment->start) : profile->start;
        profile->end = MAX_OF(profile->end, segment->end);
    }
}

uint64_t profile_start_wall(const struct profile *profile) {
    uint64_t earliest = 0;
    vec_each (segment, &profile->segments)
        if (segment->start_wall && (!earliest || segment->start_wall < earliest))
            earliest = segment->start_wall;
    return earliest;
}

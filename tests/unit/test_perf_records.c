/* Records of the kernel's that this machine cannot be made to write. */
#include "sampler/perf/records.h"
#include "unit.h"

#define KERNEL_ADDRESS UINT64_C(0xffffffff81234567)

static size_t kernel_frames_in(uint16_t cpu_mode) {
    static const uint64_t body[] = {KERNEL_ADDRESS, 1, (uint64_t)PERF_CONTEXT_KERNEL};
    const struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN};
    const struct perf_record record = {PERF_RECORD_SAMPLE, cpu_mode,
                                       cursor_over(body, sizeof body)};
    struct raw_event event;
    require(perf_record_decode(&attr, ARCH_X86_64, &record, &event));
    assert_int_equal(event.sample.mode, MODE_SYSTEM);
    assert_int_equal(event.sample.user_chain.count, 0);
    return event.sample.kernel_chain.count;
}

static void an_address_in_a_guest_is_no_frame_of_the_host(void **state) {
    assert_int_equal(kernel_frames_in(PERF_RECORD_MISC_KERNEL), 1);
    assert_int_equal(kernel_frames_in(PERF_RECORD_MISC_GUEST_KERNEL), 0);
    assert_int_equal(kernel_frames_in(PERF_RECORD_MISC_GUEST_USER), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_in_a_guest_is_no_frame_of_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

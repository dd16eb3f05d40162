#include "sampler/bpf/bpf_sampler.h"

bool bpf_sampler_try(struct error *error) {
    return error_set(
        error, "this perch was built without it; install clang and libbpf-dev, and build again");
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    bpf_sampler_try(error);
    return NULL;
}

const struct sampler_kind bpf_sampler_kind = {"bpf", open_sampler, .suits = bpf_sampler_suits};

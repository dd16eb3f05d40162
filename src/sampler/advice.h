/* Where much CPU time went unseen, a note on what would see it. */
#ifndef PERCH_SAMPLER_ADVICE_H
#define PERCH_SAMPLER_ADVICE_H

#include "sampler/sampler.h"

struct adviser;

/* The sampler is to emit into adviser_sink, which passes everything on to `sink`. */
struct adviser *adviser_new(const struct sampling_request *request, struct raw_sink *sink);
struct raw_sink *adviser_sink(struct adviser *adviser);
/* Gives a sampler that stands in for `sampler`, and frees both it and the adviser when freed. */
struct sampler *adviser_wrap(struct adviser *adviser, struct sampler *sampler);
/* For one that wraps nothing. */
void adviser_free(struct adviser *adviser);

#endif

#include "analysis/settings.h"

bool settings_filter_samples(const struct analysis_settings *settings) {
    return settings->pids.count || settings->tids.count || settings->comms.count ||
           settings->cpus.count || settings->times.count || settings->states || settings->no_idle;
}

bool settings_have_filters(const struct analysis_settings *settings) {
    return settings_filter_samples(settings) || settings->focus.count || settings->ignore.count ||
           settings->dsos.count || settings->symbols.count;
}

void analysis_settings_free(struct analysis_settings *settings) {
    vec_free(&settings->pids);
    vec_free(&settings->tids);
    vec_free(&settings->cpus);
    string_vec_free(&settings->comms);
    string_vec_free(&settings->dsos);
    string_vec_free(&settings->symbols);
    vec_free(&settings->times);
    vec_free(&settings->focus);
    vec_free(&settings->ignore);
    vec_free(&settings->hide);
    string_vec_free(&settings->mine);
}

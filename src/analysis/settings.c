#include "analysis/settings.h"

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

/* Stands in for model.c in a build without libpfm4. */
#include "event/catalog.h"
#include "event/spelling.h"

enum lookup lookup_model(const struct spelling *spelling, event_list *events, struct error *error) {
    return LOOKUP_ABSENT;
}

bool catalog_load_models(struct catalog *catalog, struct error *error) {
    return error_set(error, "perch was built without libpfm4: install libpfm4-dev and build again");
}

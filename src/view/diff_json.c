#include "base/units.h"
#include "view/diff.h"
#include "view/json.h"
#include "view/number.h"

enum { DECIMALS = 4 };

static void write_change(struct json *json, const struct change *change) {
    json_number(json, "before", change->before, DECIMALS);
    json_number(json, "after", change->after, DECIMALS);
    json_number(json, "change", change->after - change->before, DECIMALS);
    json_number(json, "change_low", change->low, DECIMALS);
    json_number(json, "change_high", change->high, DECIMALS);
    json_bool(json, "significant", change->significant);
}

static void write_total(struct json *json, const struct comparison *comparison) {
    json_open_object(json, "total", JSON_LINES);
    write_change(json, &comparison->total);
    json_number(json, "percent", comparison->percent, DECIMALS);
    json_number(json, "percent_low", comparison->percent_low, DECIMALS);
    json_number(json, "percent_high", comparison->percent_high, DECIMALS);
    json_close(json);
}

void write_diff_json(FILE *out, const struct comparison *comparison,
                     const struct profile_event *event) {
    struct json json = {out};
    json_open_object(&json, NULL, JSON_LINES);
    json_string(&json, "event", event->name);
    json_string(&json, "unit", unit_name(event->unit));
    json_bool(&json, "shares", comparison->of_shares);
    json_integer(&json, "before_runs", comparison->runs[BEFORE]);
    json_integer(&json, "after_runs", comparison->runs[AFTER]);
    json_number(&json, "before_seconds", comparison->duration[BEFORE] / SECOND, 6);
    json_number(&json, "after_seconds", comparison->duration[AFTER] / SECOND, 6);
    json_bool(&json, "covers_run_to_run", comparison->knows_spread);
    json_bool(&json, "speed_corrected", comparison->speed_range > 0);
    write_total(&json, comparison);
    json_open_array(&json, "rows", JSON_LINES);
    vec_each (row, &comparison->rows) {
        json_open_object(&json, NULL, JSON_FLAT);
        json_string(&json, "symbol", row->name);
        json_string(&json, "dso", row->module);
        if (*row->qualifier)
            json_string(&json, "qualifier", row->qualifier);
        write_change(&json, &row->change);
        json_close(&json);
    }
    json_close(&json);
    json_close(&json);
}

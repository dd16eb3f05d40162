#include "tkernel.h"

#define USAGE "usage: on [ID] | real ID | off [ID] | save"

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

static const char *skip_blanks(const char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

/* What follows `word`, or NULL if the line begins otherwise. */
static const char *after_word(const char *line, const char *word) {
    for (line = skip_blanks(line); *word; word++)
        if (*line++ != *word)
            return NULL;
    return !*line || is_blank(*line) ? skip_blanks(line) : NULL;
}

/* The id after `word`, PERCH_ALL_TASKS if it stands alone, or 0 if the line is anything else. */
static int task_after(const char *line, const char *word) {
    const char *text = after_word(line, word);
    if (!text || !*text)
        return text ? PERCH_ALL_TASKS : 0;
    int task = 0;
    while (*text >= '0' && *text <= '9' && task < PERCH_TASK_LIMIT)
        task = task * 10 + (*text++ - '0');
    return *skip_blanks(text) || task >= PERCH_TASK_LIMIT ? 0 : task;
}

static const char *switch_on(struct perch_rtos *profiler, int task, enum perch_rtos_time time) {
    struct perch_task description;
    perch_clear(&description, sizeof description);
    if (task != PERCH_ALL_TASKS && !perch_port_describe_task((uint32_t)task, &description))
        return "no such task";
    if (!perch_rtos_add_task(profiler, task, time))
        return "too many tasks in real time";
    perch_rtos_start(profiler);
    return "ok";
}

const char *perch_tkernel_command(struct perch_rtos *profiler, const char *line) {
    int on = task_after(line, "on"), real = task_after(line, "real"), off = task_after(line, "off");
    if (!profiler->config)
        return "the profiler is not open";
    if (on)
        return switch_on(profiler, on, PERCH_CPU_TIME);
    if (real > 0)
        return switch_on(profiler, real, PERCH_REAL_TIME);
    if (off)
        perch_rtos_remove_task(profiler, off);
    else if (task_after(line, "save") == PERCH_ALL_TASKS)
        perch_rtos_save(profiler);
    else
        return USAGE;
    return "ok";
}

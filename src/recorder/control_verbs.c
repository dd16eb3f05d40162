#include "recorder/control.h"

const char *const control_verbs[] = {"start", "stop", "snapshot", "targets", NULL};

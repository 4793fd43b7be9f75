#include "daemon/methods.h"

const struct hone_method hone_schedule_methods[] = { { NULL } };

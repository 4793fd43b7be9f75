#include "daemon/methods.h"

const struct hone_method hone_history_methods[] = { { NULL } };

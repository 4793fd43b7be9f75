#include "daemon/methods.h"

const struct hone_method hone_upkeep_methods[] = { { NULL } };

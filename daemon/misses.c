#include "daemon/methods.h"

const struct hone_method hone_miss_methods[] = { { NULL } };

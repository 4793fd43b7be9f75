#include "daemon/methods.h"

const struct hone_method hone_night_methods[] = { { NULL } };

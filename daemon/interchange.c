#include "daemon/methods.h"

const struct hone_method hone_interchange_methods[] = { { NULL } };

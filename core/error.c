#include "core/error.h"

#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>

void hone_error_set(struct hone_error *err, enum hone_status code, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    err->code = code;
    vsnprintf(err->message, sizeof err->message, fmt, args);
    va_end(args);
}

void hone_error_prefix(struct hone_error *err, const char *fmt, ...)
{
    struct hone_error inner = *err;
    va_list args;
    va_start(args, fmt);
    vsnprintf(err->message, sizeof err->message, fmt, args);
    va_end(args);
    hone_append(err->message, sizeof err->message, ": %s", inner.message);
}

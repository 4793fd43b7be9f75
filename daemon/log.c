#include "daemon/daemon.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void hone_log(const char *fmt, ...)
{
    char date[32], text[2048];
    struct tm now;
    va_list args;
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){ time(NULL) }, &now));
    va_start(args, fmt);
    vsnprintf(text, sizeof text, fmt, args);
    va_end(args);
    fprintf(stderr, "%s honed: %s\n", date, text);
}

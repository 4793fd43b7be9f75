#include "proto/line.h"
#include "tests/fuzz/fuzz.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fuzz_fail(const char *file, int line, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    fprintf(stderr, "%s:%d: finding: ", file, line);
    vfprintf(stderr, fmt, args);
    fputc('\n', stderr);
    va_end(args);
    abort();
}

bool fuzz_judge(bool succeeded, struct hone_error *err, const char *file, int line)
{
    bool blames_input = err->code == HONE_INVALID || err->code == HONE_UNSUPPORTED || err->code == HONE_NOT_FOUND;
    if (!succeeded && (!blames_input || !err->message[0]))
        fuzz_fail(file, line, "refused with the code %d and the message '%s'", err->code, err->message);
    err->code = HONE_OK;
    err->message[0] = '\0';
    return succeeded;
}

cJSON *fuzz_over_wire(const cJSON *json)
{
    struct hone_error err;
    size_t length;
    char *line = hone_line_format(json, &length);
    fuzz_check(line && memchr(line, '\n', length) == line + length - 1, "a message is not one line");
    cJSON *received = hone_json_parse(line, length - 1, &err);
    fuzz_check(received, "a message cannot be read back: %s", err.message);
    free(line);
    return received;
}

bool fuzz_survives_wire(const cJSON *json)
{
    cJSON *received = fuzz_over_wire(json);
    bool same = cJSON_Compare(json, received, true);
    cJSON_Delete(received);
    return same;
}

#include "daemon/log.h"

#include "core/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

static enum hone_log_level threshold = HONE_LOG_INFO;

void hone_log_set_level(enum hone_log_level level)
{
    threshold = level;
}

/* The variable is inherited, so it counts only if it names our own stream. */
static bool is_journal(void)
{
    char ours[48];
    struct stat stream;
    const char *journal = getenv("JOURNAL_STREAM");
    if (!journal || fstat(STDERR_FILENO, &stream) != 0)
        return false;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return strcmp(journal, ours) == 0;
}

static void start_line(char *line, size_t size, enum hone_log_level level)
{
    static const int priorities[HONE_LOG_LEVEL_COUNT] = { LOG_ERR, LOG_WARNING, LOG_INFO, LOG_DEBUG };
    struct tm now;
    if (is_journal()) {
        snprintf(line, size, "<%d>", priorities[level]);
        return;
    }
    strftime(line, size, "%FT%TZ honed: ", gmtime_r(&(time_t){ time(NULL) }, &now));
    if (level != HONE_LOG_INFO)
        hone_append(line, size, "%s: ", hone_log_level_names[level]);
}

void hone_log_at(enum hone_log_level level, const char *fmt, ...)
{
    char text[2048], line[64 + 2 * sizeof text];
    va_list args;
    if (level > threshold)
        return;
    va_start(args, fmt);
    vsnprintf(text, sizeof text, fmt, args);
    va_end(args);
    hone_mend_utf8(text); /* The journal would show the whole line as a blob. */
    start_line(line, sizeof line, level);
    char *end = line + strlen(line);
    for (const char *at = text; *at; at++) {
        if (*at == '\n')
            end = stpcpy(end, "\\n");
        else
            *end++ = (char)((unsigned char)*at < ' ' || *at == '\x7f' ? ' ' : *at);
    }
    *end++ = '\n';
    fwrite(line, 1, (size_t)(end - line), stderr);
}

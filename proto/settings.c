#include "proto/settings.h"

#include "core/text.h"
#include "proto/formats/text_file.h"

#include <ctype.h>
#include <grp.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)
#define MOST_BYTES_OR_SECONDS 1e19 /* within 64 bits */
#define MIB 0x1p20
#define DAY 86400.0
#define NONE "none"
/* With less, no worker would start. */
#define LEAST_WORKER_LIMIT MIB

const char *const hone_log_level_names[HONE_LOG_LEVEL_COUNT] = { "error", "warning", "info", "debug" };

struct unit {
    const char *name;
    double size;
};

/* A number of 0 or more and one of `units`, whose name may be in the plural; NAN for anything else. */
static double read_quantity(const char *text, const struct unit *units, size_t count)
{
    char *end;
    double amount = strtod(text, &end);
    if (!isdigit((unsigned char)text[0]))
        return NAN;
    end += strspn(end, " \t");
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(units[i].name);
        if (strncasecmp(end, units[i].name, length) == 0 &&
            (!end[length] || (length > 1 && strcasecmp(end + length, "s") == 0)))
            return amount * units[i].size <= MOST_BYTES_OR_SECONDS ? amount * units[i].size : NAN;
    }
    return NAN;
}

enum hone_status hone_parse_age(const char *text, double *seconds, struct hone_error *err)
{
    static const struct unit units[] = {
        { "s", 1 },
        { "second", 1 },
        { "min", 60 },
        { "minute", 60 },
        { "h", 3600 },
        { "hour", 3600 },
        { "d", DAY },
        { "day", DAY },
        { "w", 7 * DAY },
        { "week", 7 * DAY },
        { "month", 30 * DAY },
        { "y", 365 * DAY },
        { "year", 365 * DAY },
    };
    *seconds = read_quantity(text, units, HONE_COUNT(units));
    if (isnan(*seconds))
        return hone_fail(err, HONE_INVALID, "'%s' is not an age with its unit, such as 36h, 30d or 6 months", text);
    return HONE_OK;
}

static enum hone_status read_keep(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    return hone_parse_age(text, &settings->keep_seconds, err);
}

static enum hone_status read_size(const char *text, double *bytes, struct hone_error *err)
{
    static const struct unit units[] = {
        { "K", 0x1p10 }, { "KB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", MIB },    { "MB", MIB },    { "MiB", MIB },
        { "G", 0x1p30 }, { "GB", 0x1p30 }, { "GiB", 0x1p30 }, { "T", 0x1p40 }, { "TB", 0x1p40 }, { "TiB", 0x1p40 },
    };
    *bytes = read_quantity(text, units, HONE_COUNT(units));
    if (isnan(*bytes))
        return hone_fail(err, HONE_INVALID, "'%s' is not a size with its unit, such as 512M or 1.5G", text);
    return HONE_OK;
}

static enum hone_status read_cache_size(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    return read_size(text, &settings->cache_bytes, err);
}

static enum hone_status read_limit(const char *text, double *bytes, struct hone_error *err)
{
    *bytes = INFINITY;
    if (strcasecmp(text, NONE) != 0 && strcasecmp(text, "unlimited") != 0)
        HONE_TRY(read_size(text, bytes, err));
    if (*bytes < LEAST_WORKER_LIMIT)
        return hone_fail(err, HONE_INVALID, "'%s' is less than 1M; for no limit, write " NONE, text);
    return HONE_OK;
}

static enum hone_status read_worker_memory(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    return read_limit(text, &settings->worker_memory_bytes, err);
}

static enum hone_status read_worker_file_size(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    return read_limit(text, &settings->worker_file_bytes, err);
}

static enum hone_status read_group(const char *text, struct hone_group *group, struct hone_error *err)
{
    char *end;
    if (!text[0] || strcasecmp(text, NONE) == 0)
        return HONE_OK;
    const struct group *known = getgrnam(text);
    unsigned long long number = strtoull(text, &end, 10);
    if (!known && (!isdigit((unsigned char)text[0]) || *end || number >= (gid_t)-1))
        return hone_fail(err, HONE_INVALID, "there is no group '%.100s'; give one group's name or number", text);
    *group = (struct hone_group){ true, known ? known->gr_gid : (gid_t)number };
    return HONE_OK;
}

static enum hone_status read_query_group(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    return read_group(text, &settings->query_group, err);
}

static enum hone_status read_submit_group(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    return read_group(text, &settings->submit_group, err);
}

static enum hone_status read_log_level(struct hone_settings *settings, const char *text, struct hone_error *err)
{
    static const char *const short_names[HONE_LOG_LEVEL_COUNT] = { "err", "warn", "info", "debug" };
    for (enum hone_log_level level = 0; level < HONE_LOG_LEVEL_COUNT; level++) {
        if (strcasecmp(text, hone_log_level_names[level]) == 0 || strcasecmp(text, short_names[level]) == 0) {
            settings->log_level = level;
            return HONE_OK;
        }
    }
    return hone_fail(err, HONE_INVALID, "'%s' is not error, warning, info or debug", text);
}

static const struct setting {
    const char *name;
    enum hone_status (*read)(struct hone_settings *settings, const char *text, struct hone_error *err);
} table[] = {
    { "log_level", read_log_level },
    { "cache_size", read_cache_size },
    { "keep", read_keep },
    { "query_group", read_query_group },
    { "submit_group", read_submit_group },
    { "worker_memory", read_worker_memory },
    { "worker_file_size", read_worker_file_size },
};

static void print_group(FILE *out, const char *name, struct hone_group group)
{
    const struct group *known = group.named ? getgrgid(group.id) : NULL;
    if (known || !group.named)
        fprintf(out, "%s = %s\n", name, known ? known->gr_name : NONE);
    else
        fprintf(out, "%s = %u\n", name, (unsigned)group.id);
}

static void print_limit(FILE *out, const char *name, double bytes)
{
    if (isinf(bytes))
        fprintf(out, "%s = " NONE "\n", name);
    else
        fprintf(out, "%s = %.10gM\n", name, bytes / MIB);
}

void hone_settings_print(const struct hone_settings *settings, FILE *out)
{
    fprintf(out, "log_level = %s\ncache_size = %.10gM\nkeep = %.10gd\n", hone_log_level_names[settings->log_level],
            settings->cache_bytes / MIB, settings->keep_seconds / DAY);
    print_group(out, "query_group", settings->query_group);
    print_group(out, "submit_group", settings->submit_group);
    print_limit(out, "worker_memory", settings->worker_memory_bytes);
    print_limit(out, "worker_file_size", settings->worker_file_bytes);
}

/* Without the spaces and then the quotes around it. */
static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static enum hone_status find_setting(char *name, int *index, struct hone_error *err)
{
    const char *names[HONE_COUNT(table)];
    for (size_t i = 0; i < HONE_COUNT(table); i++)
        names[i] = table[i].name;
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' || *at == ' ' ? '_' : tolower((unsigned char)*at));
    *index = hone_name_index(name, names, HONE_COUNT(names));
    if (*index < 0)
        return hone_fail(err, HONE_INVALID, "unknown setting '%.100s'; %s", name,
                         hone_suggest(name, names, HONE_COUNT(names)).text);
    return HONE_OK;
}

/* `set_on` holds the line that gave each setting, or 0. */
static enum hone_status read_line(struct hone_settings *settings, char *line, size_t number, size_t *set_on,
                                  struct hone_error *err)
{
    int index;
    line[strcspn(line, "#;")] = '\0';
    char *separator = strpbrk(line, "=:");
    if (!separator) {
        line = trimmed(line);
        return line[0] ? hone_fail(err, HONE_INVALID, "'%.100s' is not 'name = value'", line) : HONE_OK;
    }
    *separator = '\0';
    HONE_TRY(find_setting(trimmed(line), &index, err));
    if (set_on[index])
        return hone_fail(err, HONE_INVALID, "%s is already set on line %zu", table[index].name, set_on[index]);
    set_on[index] = number;
    HONE_TRY_IN(table[index].read(settings, trimmed(separator + 1), err), err, "%s", table[index].name);
    return HONE_OK;
}

static enum hone_status read_text(struct hone_settings *settings, char *text, struct hone_error *err)
{
    size_t set_on[HONE_COUNT(table)] = { 0 };
    for (char *at = text; (at = strstr(at, HONE_NO_BREAK_SPACE));)
        memset(at, ' ', strlen(HONE_NO_BREAK_SPACE));
    for (size_t number = 1; *text; number++) {
        char *line = text, *end = line + strcspn(line, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        HONE_TRY_IN(read_line(settings, line, number, set_on, err), err, "line %zu", number);
    }
    return HONE_OK;
}

enum hone_status hone_settings_read(struct hone_settings *settings, const char *path, bool required,
                                    struct hone_error *err)
{
    *settings = (struct hone_settings){ .log_level = HONE_LOG_INFO,
                                        .cache_bytes = 1024 * MIB,
                                        .keep_seconds = 30 * DAY,
                                        .worker_memory_bytes = INFINITY,
                                        .worker_file_bytes = 256 * 1024 * MIB };
    char *text = hone_text_file_read(path, MAX_FILE_BYTES, err);
    if (!text && (required || err->code != HONE_NOT_FOUND))
        return hone_failure(err);
    enum hone_status status = text ? read_text(settings, text, err) : HONE_OK;
    free(text);
    HONE_TRY_IN(status, err, "%s", path);

    const char *variable = getenv("HONE_CACHE_MIB");
    double mib = variable ? strtod(variable, NULL) : 0;
    if (mib > 0)
        settings->cache_bytes = mib * MIB;
    return HONE_OK;
}

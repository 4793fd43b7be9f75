#include "tools/output.h"

#include "tools/cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Terminals also obey U+0080 to U+009F. */
static void replace_controls(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0)
            at[0] = at[1] = '?';
        else if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7F)
            *at = *at == '\r' ? ' ' : '?';
    }
}

/* For the caller to free; NULL when memory runs out. */
__attribute__((format(printf, 1, 0))) static char *format_safely(const char *fmt, va_list args)
{
    char *text;
    if (vasprintf(&text, fmt, args) < 0)
        return NULL;
    hone_mend_utf8(text);
    replace_controls(text);
    return text;
}

void cli_print(FILE *out, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *text = format_safely(fmt, args);
    va_end(args);
    fputs(text ? text : "(out of memory)\n", out);
    free(text);
}

void cli_note(const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *text = format_safely(fmt, args);
    va_end(args);
    fflush(stdout);
    fprintf(stderr, "hone: %s\n", text ? text : "out of memory");
    free(text);
}

void cli_print_json(const cJSON *json)
{
    char *text = hone_json_print(json, NULL);
    if (!text) {
        cli_note("out of memory");
        exit(CLI_TROUBLE);
    }
    puts(text);
    free(text);
}

void cli_cell(struct cli_table *table, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *text = format_safely(fmt, args);
    va_end(args);
    char *cell = text ? hone_region_text(&table->region, text, strcspn(text, "\n")) : NULL;
    free(text);
    table->incomplete |= !cell || !hone_grow(&table->cells, table->count, sizeof *table->cells);
    if (!table->incomplete)
        table->cells[table->count++] = cell;
}

static void print_row(const struct cli_table *table, const char *const *cells, const int *widths, size_t columns)
{
    int owed = 0; /* Spaces wait for the next text, so that no line ends in them. */
    for (size_t c = 0; c < columns; c++) {
        int length = (int)strlen(cells[c]);
        if (widths[c] == 0)
            continue;
        int before = table->headings[c][0] == '>' ? widths[c] - length : 0;
        owed += before;
        if (length > 0) {
            printf("%*s%s", owed, "", cells[c]);
            owed = 0;
        }
        owed += widths[c] - length - before + 2;
    }
    putchar('\n');
}

void cli_table_flush(struct cli_table *table)
{
    const char *headings[CLI_MAX_COLUMNS];
    int widths[CLI_MAX_COLUMNS] = { 0 };
    size_t columns = 0;
    for (; columns < CLI_MAX_COLUMNS && table->headings[columns]; columns++)
        headings[columns] = table->headings[columns] + (table->headings[columns][0] == '>');
    size_t rows = columns > 0 ? table->count / columns : 0;
    for (size_t r = 0; r < rows; r++) {
        for (size_t c = 0; c < columns; c++) {
            int length = (int)strlen(table->cells[r * columns + c]);
            if (length > 0)
                widths[c] = MAX(widths[c], MAX(length, (int)strlen(headings[c])));
        }
    }
    if (rows > 0)
        print_row(table, headings, widths, columns);
    for (size_t r = 0; r < rows; r++)
        print_row(table, (const char *const *)&table->cells[r * columns], widths, columns);
    if (table->incomplete)
        cli_note("out of memory: the table is incomplete");
    free(table->cells);
    hone_region_clear(&table->region);
    table->cells = NULL;
    table->count = 0;
    table->incomplete = false;
}

__attribute__((format(printf, 1, 2))) static struct hone_label label(const char *fmt, ...)
{
    struct hone_label result;
    va_list args;
    va_start(args, fmt);
    vsnprintf(result.text, sizeof result.text, fmt, args);
    va_end(args);
    return result;
}

struct hone_label cli_format_time(double ns)
{
    return ns > 0 ? hone_format_ns(ns) : label("-");
}

struct hone_label cli_format_gflops(double flops, double ns)
{
    return flops > 0 && ns > 0 ? label("%.*f", flops / ns < 10 ? 2 : 1, flops / ns) : label("-");
}

struct hone_label cli_format_gain(double default_ns, double ns)
{
    return default_ns > 0 && ns > 0 ? label("%.2fx", default_ns / ns) : label("-");
}

struct hone_label cli_format_seconds(double seconds)
{
    long long whole = llround(fmin(fmax(seconds, 0), 1e12));
    if (whole < 60)
        return label("%llds", whole);
    if (whole < 3600)
        return label("%lldm%02llds", whole / 60, whole % 60);
    return label("%lldh%02lldm", whole / 3600, whole / 60 % 60);
}

static void add_pairs(struct hone_pairs *text, const cJSON *object)
{
    const cJSON *item;
    const cJSON *members = cJSON_IsObject(object) ? object : NULL;
    cJSON_ArrayForEach (item, members) {
        char *printed = cJSON_IsString(item) ? NULL : hone_json_print(item, NULL);
        const char *value = printed ? printed : hone_json_text(object, item->string, "");
        const char *quote = strchr(value, ' ') ? "'" : "";
        hone_append(text->text, sizeof text->text, "%s%s=%s%s%s", text->text[0] ? " " : "", item->string, quote, value,
                    quote);
        free(printed);
    }
}

struct hone_pairs cli_format_attributes(const cJSON *object)
{
    struct hone_pairs text = { "" };
    add_pairs(&text, hone_json_get(object, "attributes"));
    return text;
}

struct hone_pairs cli_format_problem(const cJSON *object)
{
    struct hone_pairs text = { "" };
    hone_append(text.text, sizeof text.text, "%s", hone_json_text(object, "op", ""));
    add_pairs(&text, hone_json_get(object, "shape"));
    add_pairs(&text, hone_json_get(object, "tensors"));
    add_pairs(&text, hone_json_get(object, "attributes"));
    return text;
}

struct hone_pairs cli_format_shape(const cJSON *object)
{
    struct hone_pairs text = hone_json_pairs(hone_json_get(object, "shape"));
    add_pairs(&text, hone_json_get(object, "attributes"));
    return text;
}

const char *cli_bottleneck(const cJSON *trial)
{
    return hone_json_text(hone_json_get(trial, "detail"), "bottleneck", "");
}

struct hone_pairs cli_format_candidate(const cJSON *object)
{
    struct hone_pairs text = { "" };
    hone_append(text.text, sizeof text.text, "%s", hone_json_text(object, "operation", "-"));
    add_pairs(&text, hone_json_get(object, "config"));
    return text;
}

struct hone_label cli_format_count(double count, const char *noun)
{
    return label("%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

/* Answers as a C header with a sorted table. Users' text goes only into string literals. */
#include "tools/export_header.h"

#include "core/operation.h"
#include "tools/export.h"
#include "tools/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_LITERAL 4095 /* that a C compiler must take */

static const char *const marks[] = { "stale", "pinned", "simulated", "replayed", "imported" };

struct table {
    FILE *out;
    struct hone_label prefix;
    cJSON *samples; /* an answer of each subkind, by its name */
    size_t tensors, sizes;
    char **entries; /* each a key that sorts as the header compares, a NUL, and an initialiser */
    size_t count;
};

/* False if the text is too long. */
static bool spell_attributes(const cJSON *attributes, char text[LONGEST_LITERAL + 2])
{
    const cJSON *each;
    const char *names[HONE_MAX_ATTRIBUTES + HONE_MAX_TENSORS];
    size_t count = 0;
    cJSON_ArrayForEach (each, attributes)
        if (count < HONE_COUNT(names))
            names[count++] = each->string;
    qsort(names, count, sizeof names[0], hone_text_order);
    text[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        char *printed = hone_json_print(hone_json_get(attributes, names[i]), NULL);
        hone_append(text, LONGEST_LITERAL + 2, "%s%s=%s", i ? " " : "", names[i],
                    hone_json_text(attributes, names[i], printed ? printed : ""));
        free(printed);
    }
    return strlen(text) <= LONGEST_LITERAL;
}

static enum hone_status survey(const cJSON *answer, void *context, struct hone_error *err)
{
    struct table *table = context;
    const cJSON *first = table->samples->child;
    const char *op = hone_json_text(answer, "op", "");
    char attributes[LONGEST_LITERAL + 2];
    if (!spell_attributes(hone_json_get(answer, "attributes"), attributes))
        return HONE_OK;
    if (first && !hone_json_same(first, answer, "model"))
        return hone_fail(err, HONE_INVALID, "a header holds one device, but both %s and %s have answers; give --device",
                         hone_json_text(first, "device", ""), hone_json_text(answer, "device", ""));
    if (!hone_json_get(table->samples, op))
        hone_json_put_copy(table->samples, op, answer);
    table->tensors = MAX(table->tensors, (size_t)cJSON_GetArraySize(hone_json_get(answer, "tensors")));
    table->sizes = MAX(table->sizes, (size_t)cJSON_GetArraySize(hone_json_get(answer, "shape")));
    return HONE_OK;
}

static void write_config(const struct table *table, const cJSON *config)
{
    const cJSON *param;
    fprintf(table->out, "static const struct %s_setting %s_config_%zu[] = {", table->prefix.text, table->prefix.text,
            table->count);
    cJSON_ArrayForEach (param, config) {
        struct hone_value value = hone_int(0);
        struct hone_label room;
        int64_t integer = 0;
        hone_value_from_json(param, &value);
        hone_value_to_integer(value, &integer);
        fputs(" { ", table->out);
        cli_header_string(table->out, param->string);
        fputs(", ", table->out);
        cli_header_string(table->out, hone_value_macro(value, &room));
        fprintf(table->out, ", %" PRId64 ", %s },", integer,
                hone_value_macro(hone_float(hone_value_is_number(value) ? hone_value_real(value) : 0), &room));
    }
    fputs(config && config->child ? " };\n" : " { NULL, NULL, 0, 0.0 } };\n", table->out);
}

static void write_sort_key(FILE *out, const cJSON *answer, const char *attributes)
{
    const cJSON *member;
    fprintf(out, "%s\001", hone_json_text(answer, "op", ""));
    cJSON_ArrayForEach (member, hone_json_get(answer, "shape"))
        fprintf(out, "%020.0f", member->valuedouble);
    cJSON_ArrayForEach (member, hone_json_get(answer, "tensors"))
        fprintf(out, "%s\001", member->valuestring);
    fprintf(out, "%s%c", attributes, '\0');
}

/* An initialiser of the problem's sizes and tensors: with their values, or with the arguments of a lookup. */
static void write_problem(FILE *out, const cJSON *answer, bool as_arguments)
{
    const cJSON *member, *shape = hone_json_get(answer, "shape"), *tensors = hone_json_get(answer, "tensors");
    fputs("{ ", out);
    cli_header_string(out, hone_json_text(answer, "op", ""));
    fputs(cJSON_GetArraySize(shape) ? ", {" : ", { 0", out);
    cJSON_ArrayForEach (member, shape) {
        if (as_arguments)
            fprintf(out, " %s_size,", member->string);
        else
            fprintf(out, " %.0f,", member->valuedouble);
    }
    fputs(cJSON_GetArraySize(tensors) ? " }, {" : " }, { NULL", out);
    cJSON_ArrayForEach (member, tensors) {
        fputc(' ', out);
        if (as_arguments)
            fprintf(out, "%s_tensor", member->string);
        else
            cli_header_string(out, member->valuestring);
        fputc(',', out);
    }
    fputs(" }, ", out);
}

static void write_entry(FILE *out, const struct table *table, const cJSON *answer, const char *attributes)
{
    const char *key = hone_json_text(answer, "tiling_key", NULL);
    fputs("    { ", out);
    write_problem(out, answer, false);
    cli_header_string(out, attributes);
    fputs(" }, ", out);
    cli_header_string(out, hone_json_text(answer, "operation", ""));
    fprintf(out, ", %s_config_%zu, %d, 0x%016llxULL, %.0f, ", table->prefix.text, table->count,
            cJSON_GetArraySize(hone_json_get(answer, "config")), key ? strtoull(key, NULL, 16) : 0,
            hone_json_number(answer, "time_ns", 0));
    cli_header_string(out, hone_json_text(answer, "verified", ""));
    fprintf(out, ", %d", key != NULL);
    for (size_t i = 0; i < HONE_COUNT(marks); i++)
        fprintf(out, ", %d", hone_json_flag(answer, marks[i]));
    fputs(" },\n", out);
}

static enum hone_status add_entry(const cJSON *answer, void *context, struct hone_error *err)
{
    struct table *table = context;
    char attributes[LONGEST_LITERAL + 2], *entry = NULL;
    size_t length;
    if (!spell_attributes(hone_json_get(answer, "attributes"), attributes)) {
        cli_note("leaving out %.200s...: its attributes are too long for a C string", cli_format_problem(answer).text);
        return HONE_OK;
    }
    FILE *memory = hone_grow(&table->entries, table->count, sizeof entry) ? open_memstream(&entry, &length) : NULL;
    if (!memory)
        return hone_no_memory(err);
    write_sort_key(memory, answer, attributes);
    write_entry(memory, table, answer, attributes);
    write_config(table, hone_json_get(answer, "config"));
    bool whole = fclose(memory) == 0;
    table->entries[table->count++] = entry;
    return whole ? HONE_OK : hone_no_memory(err);
}

/* Subkinds such as a-b/c and a/b-c would have the same name, so a later one gets a number. */
static struct hone_label name_lookup(const char *op, cJSON *taken)
{
    struct hone_label stem = cli_header_identifier("find", op, MIN(strlen(op), 64)), name = stem;
    for (int number = 2; hone_json_get(taken, name.text); number++)
        snprintf(name.text, sizeof name.text, "%.80s_%d", stem.text, number);
    cJSON_AddTrueToObject(taken, name.text);
    return name;
}

static void write_lookup(const struct table *table, const cJSON *answer, cJSON *taken)
{
    const cJSON *member;
    const char *prefix = table->prefix.text;
    fprintf(table->out, "\nstatic inline const struct %s_entry *%s_%s(", prefix, prefix,
            name_lookup(answer->string, taken).text);
    cJSON_ArrayForEach (member, hone_json_get(answer, "shape"))
        fprintf(table->out, "int64_t %s_size, ", member->string);
    cJSON_ArrayForEach (member, hone_json_get(answer, "tensors"))
        fprintf(table->out, "const char *%s_tensor, ", member->string);
    cli_header_template(table->out, prefix, "const char *attributes)\n{\n    const struct @_problem problem = ");
    write_problem(table->out, answer, true);
    cli_header_template(table->out, prefix, "attributes };\n    return @_search(&problem);\n}\n");
}

struct visit {
    enum hone_status (*take)(const cJSON *answer, void *context, struct hone_error *err);
    struct table *table;
};

static enum hone_status visit_answer(const cJSON *answer, void *context, struct hone_error *err)
{
    const struct visit *visit = context;
    cJSON *copy = cli_header_answer(answer);
    enum hone_status status = copy ? visit->take(copy, visit->table, err) : hone_no_memory(err);
    cJSON_Delete(copy);
    return status;
}

static enum hone_status write_table(struct table *table, const struct cli_export *export, struct hone_error *err)
{
    const char *prefix = table->prefix.text;
    const cJSON *sample;
    HONE_TRY(cli_export_each(export, visit_answer, &(struct visit){ survey, table }, err));
    if (!table->samples->child)
        return hone_fail(err, HONE_UNSUPPORTED, "the attributes of these answers are too long for a C string");
    cli_header_begin(table->out, prefix, table->tensors, table->sizes);
    cli_header_template(table->out, prefix, "static inline const char *@_device(void)\n{\n    return ");
    cli_header_string(table->out, hone_json_text(hone_json_get(table->samples->child, "model"), "name", ""));
    fputs(";\n}\n\n", table->out);
    HONE_TRY(cli_export_each(export, visit_answer, &(struct visit){ add_entry, table }, err));
    qsort(table->entries, table->count, sizeof *table->entries, hone_text_order);
    cli_header_template(table->out, prefix, "\nstatic const struct @_entry @_entries[] = {\n");
    for (size_t i = 0; i < table->count; i++)
        fputs(table->entries[i] + strlen(table->entries[i]) + 1, table->out);
    fputs("};\n\n", table->out);
    cli_header_lookups(table->out, prefix);
    cJSON *taken = cJSON_CreateObject();
    cJSON_ArrayForEach (sample, table->samples)
        write_lookup(table, sample, taken);
    cJSON_Delete(taken);
    fputs("\n#endif\n", table->out);
    return HONE_OK;
}

enum hone_status cli_write_header(FILE *out, const struct cli_export *export, struct hone_error *err)
{
    const char *file = export->path ? basename(export->path) : "tuned";
    struct table table = { .out = out, .samples = cJSON_CreateObject() };
    table.prefix = cli_header_identifier("hone", file, strcspn(file, "."));
    if (strcmp(table.prefix.text, "hone") == 0)
        table.prefix = (struct hone_label){ "hone_tuned" };
    enum hone_status status = table.samples ? write_table(&table, export, err) : hone_no_memory(err);
    for (size_t i = 0; i < table.count; i++)
        free(table.entries[i]);
    free(table.entries);
    cJSON_Delete(table.samples);
    return status;
}

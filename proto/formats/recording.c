/* Turns a recording's entries into an operation. Values and configs are sorted, so the order in which another tuner
 * tried them, which would hint at their times, is lost. */
#include "proto/formats/recording.h"

#include "core/operation.h"
#include "proto/formats/json_scan.h"
#include "proto/formats/recording_reader.h"
#include "proto/formats/recording_text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const size_names[] = { "problem_size_x", "problem_size_y", "problem_size_z" };

struct table {
    struct entries entries;
    struct hone_subset unsorted; /* a row for each entry */
    size_t *order;               /* room to sort the entries in */
    size_t param;                /* by which they are being sorted */
};

static struct hone_value *cell(const struct table *table, size_t entry)
{
    return &table->entries.cells[entry * table->entries.width + table->param];
}

static int by_cell(const void *left, const void *right, void *table)
{
    const struct hone_value *a = cell(table, *(const size_t *)left), *b = cell(table, *(const size_t *)right);
    if (a->type == HONE_STRING)
        return strcmp(a->text, b->text);
    return (hone_value_real(*a) > hone_value_real(*b)) - (hone_value_real(*a) < hone_value_real(*b));
}

static int by_row(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    return hone_subset_order(hone_subset_row(table->unsorted, *(const size_t *)left),
                             hone_subset_row(table->unsorted, *(const size_t *)right), table->unsorted.width);
}

static void sort(struct table *table, int (*compare)(const void *, const void *, void *))
{
    for (size_t i = 0; i < table->entries.count; i++)
        table->order[i] = i;
    qsort_r(table->order, table->entries.count, sizeof *table->order, compare, table);
}

/* A parameter has one type: text if any value is, and else a number unless all are booleans. */
static enum hone_status unify(struct table *table, struct hone_error *err)
{
    unsigned types = 0;
    for (size_t i = 0; i < table->entries.count; i++)
        types |= 1U << cell(table, i)->type;
    for (size_t i = 0; i < table->entries.count && types != 1U << HONE_BOOL; i++) {
        struct hone_value *value = cell(table, i);
        struct hone_label room;
        if ((types & 1U << HONE_STRING) && value->type != HONE_STRING)
            *value = hone_string(hone_region_format(&table->entries.region, "%s", hone_value_macro(*value, &room)));
        else if (value->type == HONE_BOOL)
            value->type = HONE_INT;
        if (value->type == HONE_STRING && !value->text)
            return hone_no_memory(err);
    }
    return HONE_OK;
}

/* Lists the values that each parameter takes, and notes their positions in the rows. */
static enum hone_status add_params(struct table *table, cJSON *params, struct hone_error *err)
{
    for (table->param = 0; table->param < table->entries.width; table->param++) {
        cJSON *values = cJSON_AddArrayToObject(params, table->entries.names[table->param]);
        uint32_t count = 0;
        HONE_TRY(unify(table, err));
        sort(table, by_cell);
        for (const size_t *at = table->order; at < table->order + table->entries.count; at++) {
            bool is_new = at == table->order || by_cell(at - 1, at, table) != 0;
            if (is_new && !cJSON_AddItemToArray(values, hone_value_to_json(*cell(table, *at))))
                return hone_no_memory(err);
            count += is_new;
            hone_subset_row(table->unsorted, *at)[table->param] = count - 1;
        }
    }
    return HONE_OK;
}

/* Of a config that was recorded twice, the later entry counts. */
static enum hone_status add_configs(struct table *table, struct hone_recording *recording, struct hone_error *err)
{
    struct hone_subset configs = { .width = table->entries.width };
    size_t row_size = configs.width * sizeof *configs.rows, latest = 0;
    configs.rows = hone_region_alloc(&table->entries.region, table->entries.count, row_size);
    recording->results = calloc(table->entries.count, sizeof *recording->results);
    if (!configs.rows || !recording->results)
        return hone_no_memory(err);
    sort(table, by_row);
    for (const size_t *at = table->order; at < table->order + table->entries.count; at++) {
        bool is_new = at == table->order || by_row(at - 1, at, table) != 0;
        if (is_new)
            memcpy(hone_subset_row(configs, configs.count++), hone_subset_row(table->unsorted, *at), row_size);
        latest = is_new || *at > latest ? *at : latest;
        recording->results[configs.count - 1] = table->entries.results[latest];
    }
    recording->count = configs.count;
    char *text = hone_subset_format(configs);
    bool added = text && cJSON_AddStringToObject(recording->document, "configs", text);
    free(text);
    return added ? HONE_OK : hone_no_memory(err);
}

/* Files that do not name their kernel are taken for the same one if their parameters have the same names. */
static struct hone_label kernel_name(const struct entries *entries)
{
    struct hone_label name;
    struct hone_hash hash = { "" };
    const char *names[HONE_MAX_PARAMS];
    memcpy(names, entries->names, sizeof names);
    qsort(names, entries->width, sizeof names[0], hone_text_order);
    for (size_t p = 0; p < entries->width; p++)
        hash = hone_hash_chain(hash, names[p]);
    if (entries->kernel[0])
        snprintf(name.text, sizeof name.text, "%s", entries->kernel);
    else
        snprintf(name.text, sizeof name.text, "kernel_%.8s", hash.text);
    for (char *at = name.text; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return name;
}

/* A device without a name is called after the file, and its results set it apart from other files of that name. */
static void add_device(const struct entries *entries, const char *path, struct hone_recording *recording)
{
    struct hone_hash blob = hone_hash_bytes(recording->results, recording->count * sizeof *recording->results);
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    struct hone_label unnamed;
    snprintf(unnamed.text, sizeof unnamed.text, "%.*s %.8s", (int)strcspn(file, ".") % 80, file, blob.text);
    cJSON *json = cJSON_AddObjectToObject(recording->document, "recording");
    cJSON_AddStringToObject(json, "device", entries->device[0] ? entries->device : unnamed.text);
    cJSON_AddStringToObject(json, "blob", blob.text);
}

/* Kernel Tuner's problem size is one or a list, and an expression in it has no fixed value. */
static void add_shape(const cJSON *sizes, struct hone_recording *recording)
{
    cJSON *names = cJSON_AddArrayToObject(recording->document, "shape");
    recording->shape = cJSON_CreateObject();
    for (int i = 0; i < (cJSON_IsArray(sizes) ? (int)HONE_COUNT(size_names) : 1); i++) {
        const cJSON *size = cJSON_IsArray(sizes) ? cJSON_GetArrayItem(sizes, i) : sizes;
        if (size && hone_json_is_integer(size) && size->valuedouble >= 1 && size->valuedouble <= INT32_MAX) {
            cJSON_AddItemToArray(names, cJSON_CreateString(size_names[i]));
            hone_json_put_copy(recording->shape, size_names[i], size);
        }
    }
}

static enum hone_status describe(struct table *table, const char *path, struct hone_recording *recording,
                                 struct hone_error *err)
{
    struct entries *entries = &table->entries;
    struct hone_label kernel = kernel_name(entries);
    cJSON *document = recording->document = cJSON_CreateObject();
    table->unsorted = (struct hone_subset){ NULL, entries->count, entries->width };
    table->unsorted.rows = hone_region_alloc(&entries->region, entries->count * entries->width, sizeof(uint32_t));
    table->order = hone_region_alloc(&entries->region, entries->count, sizeof *table->order);
    if (!document || !table->unsorted.rows || !table->order)
        return hone_no_memory(err);
    recording->cut = entries->cut;
    const cJSON *metadata = hone_json_get(entries->header, "metadata");
    recording->subject = cJSON_Duplicate(hone_json_get(metadata ? metadata : entries->header, "hone"), true);
    cJSON_AddStringToObject(document, "kind", "replay");
    cJSON_AddStringToObject(document, "subkind", kernel.text);
    cJSON_AddStringToObject(document, "name", kernel.text);
    cJSON_AddStringToObject(document, "summary", "times recorded by another tuner");
    add_shape(hone_json_get(entries->header, "problem_size"), recording);
    HONE_TRY(add_params(table, cJSON_AddObjectToObject(document, "params"), err));
    HONE_TRY(add_configs(table, recording, err));
    add_device(entries, path, recording);

    /* What the daemon would refuse, such as a parameter's name, is better refused beside the file's. */
    struct hone_operation *op = hone_operation_parse(document, err);
    enum hone_status status = op ? HONE_OK : hone_failure(err);
    hone_operation_free(op);
    return status;
}

enum hone_status hone_recording_parse(char *text, const char *path, struct hone_recording *recording,
                                      struct hone_error *err)
{
    struct table table = { 0 };
    *recording = (struct hone_recording){ 0 };
    hone_blank_non_numbers(text);
    enum hone_status status = hone_entries_read(text, &table.entries, err);
    if (status == HONE_OK)
        status = describe(&table, path, recording, err);
    hone_entries_clear(&table.entries);
    return status;
}

enum hone_status hone_recording_read(const char *path, size_t limit, struct hone_recording *recording,
                                     struct hone_error *err)
{
    *recording = (struct hone_recording){ 0 };
    char *text = hone_recording_text(path, limit, err);
    enum hone_status status = text ? hone_recording_parse(text, path, recording, err) : hone_failure(err);
    free(text);
    if (status != HONE_OK)
        hone_error_prefix(err, "%s", path);
    return status;
}

void hone_recording_clear(struct hone_recording *recording)
{
    cJSON_Delete(recording->document);
    cJSON_Delete(recording->shape);
    cJSON_Delete(recording->subject);
    free(recording->results);
    *recording = (struct hone_recording){ 0 };
}

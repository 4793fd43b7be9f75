/* One operation's trials as a Kernel Tuner cache. */
#include "core/param.h"
#include "tools/export_trials.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Kernel Tuner adds these up for its own accounts, and hone does not record them. */
static const char *const overheads[] = { "compile_time", "verification_time", "benchmark_time", "strategy_time",
                                         "framework_time" };
static const char *const entry_members[] = { "time", "times", "timestamp", "__error__" };

/* As Python prints it, since the cache's keys are made of that. Kernel Tuner puts that in a macro: so 1, not True. */
static cJSON *python_value(const cJSON *json, const char **text, struct hone_label *room)
{
    struct hone_value value = hone_int(0);
    hone_value_from_json(json, &value);
    *text = hone_value_macro(value, room);
    return value.type == HONE_STRING ? cJSON_CreateString(*text) : cJSON_CreateRaw(*text);
}

/* The distinct values of each parameter, in trees that sort them. */
struct lists {
    cJSON *json; /* {"NAME": []} */
    void *trees[HONE_MAX_PARAMS];
};

static double number_of(const cJSON *value)
{
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : value->valuedouble;
}

static int by_value(const void *left, const void *right)
{
    const char *a = cJSON_GetStringValue(left), *b = cJSON_GetStringValue(right);
    if (a || b)
        return a && b ? strcmp(a, b) : a ? 1 : -1;
    return (number_of(left) > number_of(right)) - (number_of(left) < number_of(right));
}

static enum hone_status gather_value(struct lists *lists, size_t at, const cJSON *param, struct hone_error *err)
{
    if (hone_name_index(param->string, entry_members, HONE_COUNT(entry_members)) >= 0 ||
        hone_name_index(param->string, overheads, HONE_COUNT(overheads)) >= 0)
        return hone_fail(err, HONE_UNSUPPORTED, "a Kernel Tuner cache cannot hold a parameter called '%s'; use t4",
                         param->string);
    const cJSON *list = cJSON_GetArrayItem(lists->json, (int)at);
    list = list ? list : cJSON_AddArrayToObject(lists->json, param->string);
    if (list && (at == HONE_MAX_PARAMS || strcmp(list->string, param->string) != 0))
        return hone_fail(err, HONE_UNSUPPORTED, "the trials differ in their parameters, which a cache cannot hold");
    if (tfind(param, &lists->trees[at], by_value))
        return HONE_OK;
    cJSON *copy = list ? cJSON_Duplicate(param, false) : NULL;
    if (copy && tsearch(copy, &lists->trees[at], by_value))
        return HONE_OK;
    cJSON_Delete(copy);
    return hone_no_memory(err);
}

static enum hone_status gather_values(const cJSON *trial, void *context, struct hone_error *err)
{
    const cJSON *param;
    size_t at = 0;
    cJSON_ArrayForEach (param, hone_json_get(trial, "config"))
        HONE_TRY(gather_value(context, at++, param, err));
    return HONE_OK;
}

static void list_value(const void *node, VISIT visit, void *list)
{
    const char *text;
    struct hone_label room;
    if (visit == postorder || visit == leaf)
        cJSON_AddItemToArray(list, python_value(*(const cJSON *const *)node, &text, &room));
}

static void delete_value(void *value)
{
    cJSON_Delete(value);
}

static enum hone_status add_params(cJSON *header, const struct cli_export *export, struct hone_error *err)
{
    cJSON *list, *names = cJSON_AddArrayToObject(header, "tune_params_keys");
    struct lists lists = { .json = cJSON_AddObjectToObject(header, "tune_params") };
    enum hone_status status = cli_export_each(export, gather_values, &lists, err);
    void **tree = lists.trees;
    for (list = lists.json ? lists.json->child : NULL; list && tree < lists.trees + HONE_MAX_PARAMS;
         list = list->next) {
        cJSON_AddItemToArray(names, cJSON_CreateString(list->string));
        twalk_r(*tree, list_value, list);
        tdestroy(*tree++, delete_value);
    }
    return status;
}

static enum hone_status write_entry(const cJSON *trial, void *context, struct hone_error *err)
{
    struct cli_list *entries = context;
    const char *text, *failure = cli_verdicts[cli_trial_status(trial)].kernel_tuner;
    const cJSON *param, *config = hone_json_get(trial, "config");
    char *key = NULL;
    size_t length;
    FILE *memory = open_memstream(&key, &length);
    if (!memory)
        return hone_no_memory(err);
    cJSON *entry = cJSON_CreateObject();
    cJSON_ArrayForEach (param, config) {
        struct hone_label room;
        hone_json_put(entry, param->string, python_value(param, &text, &room));
        fprintf(memory, "%s%s", param == config->child ? "" : ",", text);
    }
    fclose(memory);
    hone_json_put(entry, "time", failure ? cJSON_CreateString(failure) : cli_add_samples(entry, "times", trial));
    if (failure)
        cJSON_AddStringToObject(entry, "__error__", failure);
    for (size_t i = 0; i < HONE_COUNT(overheads); i++)
        cJSON_AddNumberToObject(entry, overheads[i], 0);
    hone_json_put_copy(entry, "timestamp", hone_json_get(trial, "measured"));
    if (hone_json_flag(trial, "imported"))
        cJSON_AddTrueToObject(entry, "hone.imported");
    cli_list_next(entries);
    enum hone_status status = cli_export_json(entries->out, cJSON_CreateString(key), err);
    free(key);
    fputc(':', entries->out);
    return cli_export_json(entries->out, entry, err) == HONE_OK ? status : HONE_NOMEM;
}

enum hone_status cli_write_kernel_tuner(FILE *out, const struct cli_export *export, struct hone_error *err)
{
    const cJSON *member;
    cJSON *header = cJSON_CreateObject();
    cli_describe_subject(header, export);
    enum hone_status status = add_params(header, export, err);
    cJSON_AddStringToObject(header, "objective", "time");
    for (member = header ? header->child : NULL; member && status == HONE_OK; member = member->next) {
        fprintf(out, "%c\n\"%s\":", member == header->child ? '{' : ',', member->string);
        status = cli_export_json(out, cJSON_Duplicate(member, true), err);
    }
    cJSON_Delete(header);
    HONE_TRY(status);
    fputs(",\n\"cache\":{", out);
    HONE_TRY(cli_export_each(export, write_entry, &(struct cli_list){ .out = out }, err));
    fputs("}\n}", out); /* By exactly this end Kernel Tuner knows a whole file, and cuts it off to go on. */
    return HONE_OK;
}

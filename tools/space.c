/* hone space: counts and lists configs, converts between config and tiling key, and explains a rejection. */
#include "core/tiling_key.h"
#include "tools/config.h"
#include "tools/output.h"
#include "tools/space_subject.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static cJSON *describe(const struct hone_binding *binding)
{
    const struct hone_operation *op = binding->op;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "operation", op->name);
    hone_json_put(json, "config", hone_binding_config(binding));
    hone_json_put(json, "tiling_key", hone_key_to_json(op->params, op->param_count, &binding->slots[HONE_SLOT_PARAMS]));
    return json;
}

static void print_config(const struct cli *cli, const cJSON *json)
{
    if (cli->json)
        cli_print_json(json);
    else
        cli_print(stdout, "%-18s  %s\n", hone_json_text(json, "tiling_key", "no key"), cli_format_candidate(json).text);
}

static void add_size(cJSON *json, struct hone_space_size size)
{
    cJSON_AddNumberToObject(json, "total", size.total);
    cJSON_AddNumberToObject(json, "valid", size.valid);
    cJSON_AddBoolToObject(json, "exact", size.exact);
}

static void add_row(struct cli_table *table, const char *name, struct hone_space_size size)
{
    cli_cell(table, "%s", name);
    cli_cell(table, "%.15g", size.total);
    cli_cell(table, size.exact ? "%.15g" : "about %.2g", size.valid);
}

static void count(const struct cli *cli, struct space_subject *subject)
{
    struct cli_table table = { .headings = { "operation", ">total", ">valid" } };
    struct hone_space_size all = { .exact = true };
    cJSON *result = cJSON_CreateObject(), *operations = cJSON_CreateArray();
    for (size_t i = 0; i < subject->count; i++) {
        struct hone_space_size size = hone_space_size(subject->spaces[i]);
        const char *name = hone_space_operation(subject->spaces[i])->name;
        cJSON *operation = hone_json_push_object(operations);
        cJSON_AddStringToObject(operation, "operation", name);
        add_size(operation, size);
        if (!cli->json)
            add_row(&table, name, size);
        all.total += size.total;
        all.valid += size.valid;
        all.exact &= size.exact;
    }
    add_size(result, all);
    hone_json_put(result, "operations", operations);
    if (cli->json)
        cli_print_json(result);
    else if (subject->count > 1)
        add_row(&table, "all", all);
    cli_table_flush(&table);
    cJSON_Delete(result);
}

static void list(struct cli *cli, struct space_subject *subject)
{
    struct hone_config config;
    for (size_t i = 0; i < subject->count; i++) {
        struct hone_space *space = subject->spaces[i];
        for (bool more = hone_space_first(space, &config); more && !ferror(stdout);
             more = hone_space_next(space, &config)) {
            cJSON *json = describe(hone_space_bind(space, &config));
            print_config(cli, json);
            cJSON_Delete(json);
        }
        if (hone_space_gave_up(space)) {
            cli_note("the list is incomplete: the constraints rejected every config for seconds on end");
            cli->exit = CLI_JOB_FAILED;
        }
    }
}

static enum hone_status bind_key(struct hone_binding *binding, const char *text, struct hone_error *err)
{
    char *end;
    errno = 0;
    uint64_t key = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (end == text || *end || errno || strchr(text, '-'))
        return hone_fail(err, HONE_INVALID, "--key: '%s' is not a 64-bit number, such as 0x110201", text);
    return hone_key_decode(binding->op->params, binding->op->param_count, key, &binding->slots[HONE_SLOT_PARAMS], err);
}

/* Why the bound config is not in the space, or NULL. The text lies in `err`. */
static const char *objection(struct hone_space *space, const struct hone_binding *binding, struct hone_traits traits,
                             struct hone_error *err)
{
    struct hone_label room;
    if (hone_config_check(binding, traits, err) != HONE_OK)
        return err->message;
    for (size_t p = 0; p < binding->op->param_count; p++) {
        struct hone_value value = binding->slots[HONE_SLOT_PARAMS + p];
        if (hone_values_find(hone_space_values(space, p), value) < 0) {
            hone_error_set(err, HONE_INVALID, "%s is not among the values of %s", hone_value_macro(value, &room),
                           binding->op->params[p].name);
            return err->message;
        }
    }
    return NULL;
}

/* A config belongs to the first operation that has its parameters. A key could belong to any. */
static enum hone_status explain(struct cli *cli, struct space_subject *subject, const cJSON *config, const char *key,
                                struct hone_error *err)
{
    struct hone_binding binding;
    struct hone_space *space = NULL;
    enum hone_status status = HONE_INVALID;
    if (key && subject->count > 1)
        return hone_fail(err, HONE_INVALID, "a key belongs to one operation; choose it with --kernels");
    for (size_t i = 0; i < subject->count && status != HONE_OK; i++) {
        space = subject->spaces[i];
        binding = *hone_space_bind(space, &(struct hone_config){ 0 });
        status = key ? bind_key(&binding, key, err) : hone_bind_config(&binding, config, err);
    }
    HONE_TRY_IN(status, err, "%s", space ? hone_space_operation(space)->name : "");
    const char *reason = objection(space, &binding, subject->options.traits, err);
    cJSON *json = describe(&binding);
    cJSON_AddBoolToObject(json, "valid", !reason);
    hone_json_put(json, "reason", reason ? cJSON_CreateString(reason) : NULL);
    print_config(cli, json);
    if (!cli->json)
        cli_print(stdout, "%s%s\n", reason ? "not valid: " : "valid", reason ? reason : "");
    cJSON_Delete(json);
    cli->exit = reason ? CLI_JOB_FAILED : CLI_DONE;
    return HONE_OK;
}

enum hone_status cli_space(struct cli *cli, struct hone_error *err)
{
    const char *text = hone_json_text(cli->options, "--config", NULL),
               *key = hone_json_text(cli->options, "--key", NULL);
    bool listing = hone_json_get(cli->options, "--list");
    if (listing + (text != NULL) + (key != NULL) > 1)
        return hone_fail(err, HONE_INVALID, "give only one of --list, --config and --key");
    cJSON *config = text ? cli_read_config(text, err) : NULL;
    if (text && !config)
        return hone_failure(err);
    struct space_subject subject = { 0 };
    enum hone_status status = space_subject_read(&subject, cli, err);
    if (status == HONE_OK && (config || key))
        status = explain(cli, &subject, config, key, err);
    else if (status == HONE_OK && listing)
        list(cli, &subject);
    else if (status == HONE_OK)
        count(cli, &subject);
    space_subject_clear(&subject);
    cJSON_Delete(config);
    return status;
}

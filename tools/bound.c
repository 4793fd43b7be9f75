#include "tools/bound.h"

#include "core/space.h"
#include "ops/generated.h"

#include <string.h>

enum hone_status cli_find_device(struct cli *cli, const char *id, struct hone_device_info *device,
                                 struct hone_error *err)
{
    cJSON *listing, *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, "device", id ? id : "opencl");
    enum hone_status status = cli_call(cli, "devices", params, &listing, err);
    hone_device_from_json(cJSON_GetArrayItem(hone_json_get(listing, "devices"), 0), device);
    cJSON_Delete(listing);
    cJSON_Delete(params);
    return status;
}

static bool is_named(const cJSON *candidate, const char *op, const char *name)
{
    return hone_json_is(candidate, "op", op) && hone_json_is(candidate, "operation", name);
}

const struct hone_operation *cli_builtin_of(const cJSON *candidate)
{
    const char *op, *backend, *device = hone_json_text(candidate, "device", NULL);
    for (size_t s = 0; hone_builtin_subkind(s, &op, &backend); s++) {
        if (strcmp(op, hone_json_text(candidate, "op", "")) != 0 ||
            (device && strncmp(device, backend, strlen(backend)) != 0))
            continue;
        struct hone_builtins builtins = hone_builtins_of(op, backend);
        for (size_t i = 0; i < builtins.count; i++)
            if (is_named(candidate, op, builtins.items[i]->name))
                return builtins.items[i];
    }
    return NULL;
}

void cli_add_identities(const cJSON *problem, const char *name, cJSON *identities)
{
    const char *op, *backend;
    struct hone_builtins builtins;
    struct hone_error ignored; /* An expression that can no longer be read has no current operation. */
    for (size_t s = 0; hone_builtin_subkind(s, &op, &backend); s++) {
        if (strcmp(op, hone_json_text(problem, "op", "")) != 0 ||
            hone_generated_share(hone_builtins_of(op, backend), problem, &builtins, &ignored) != HONE_OK)
            continue;
        for (size_t i = 0; i < builtins.count; i++)
            if (!name || strcmp(builtins.items[i]->name, name) == 0)
                cJSON_AddItemToArray(identities, cJSON_CreateString(builtins.items[i]->identity.text));
        hone_generated_release(builtins);
    }
}

static struct hone_operation *parse_if_named(const cJSON *answer, const cJSON *document)
{
    struct hone_error ignored;
    struct hone_operation *op = hone_operation_parse(document, &ignored);
    if (op && is_named(answer, op->op, op->name))
        return op;
    hone_operation_free(op);
    return NULL;
}

static enum hone_status find_users(struct cli *cli, const cJSON *answer, struct hone_operation **op,
                                   struct hone_error *err)
{
    const cJSON *item;
    cJSON *catalog, *params = cJSON_Parse("{\"documents\": true}");
    enum hone_status status = cli_call(cli, "ops", params, &catalog, err);
    cJSON_ArrayForEach (item, hone_json_get(catalog, "ops"))
        if (!*op && is_named(answer, hone_json_text(item, "op", ""), hone_json_text(item, "name", "")))
            *op = parse_if_named(answer, hone_json_get(item, "document"));
    cJSON_Delete(catalog);
    cJSON_Delete(params);
    if (status == HONE_OK && !*op)
        return hone_fail(err, HONE_NOT_FOUND, "the answer's operation '%s' is gone; 'hone tune' finds another",
                         hone_json_text(answer, "operation", ""));
    return status;
}

static enum hone_status bind_config(struct cli_bound *bound, const struct hone_operation *op, const cJSON *answer,
                                    struct hone_error *err)
{
    const struct hone_operation *signature = op->builtin ? NULL : hone_builtin_signature(op->op, op->backend);
    HONE_TRY(hone_problem_parse(signature ? signature : op, answer, &bound->problem, err));
    HONE_TRY(hone_bind(&bound->binding, op, &bound->problem, &bound->device, err));
    HONE_TRY(hone_bind_config(&bound->binding, hone_json_get(answer, "config"), err));
    return hone_config_check(&bound->binding, HONE_WHOLE_SPACE.traits, err);
}

enum hone_status cli_bind_answer(struct cli *cli, const cJSON *answer, struct cli_bound *bound, struct hone_error *err)
{
    const struct hone_operation *op = cli_builtin_of(answer);
    if (!op)
        HONE_TRY(find_users(cli, answer, &bound->owned, err));
    else if (!(bound->owned = hone_generated_copy(op, answer, err)))
        return hone_failure(err);
    op = bound->owned;
    HONE_TRY(cli_find_device(cli, hone_json_text(answer, "device", NULL), &bound->device, err));
    HONE_TRY_IN(bind_config(bound, op, answer, err), err, "the answer no longer fits %s, so tune it again", op->name);
    return HONE_OK;
}

void cli_bound_clear(struct cli_bound *bound)
{
    hone_operation_free(bound->owned);
    bound->owned = NULL;
}

enum hone_status cli_simulate(const struct cli_bound *bound, struct cli_simulated *simulated, struct hone_error *err)
{
    HONE_TRY(hone_chip_load(bound->device.id + strlen("sim:"), &simulated->chip, err));
    return hone_sim_resolve_binding(&simulated->chip, &bound->binding, &simulated->kernel, err);
}

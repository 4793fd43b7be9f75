/* Which operations a subkind's name stands for; see answers/pool.h. */
#include "answers/pool.h"

#include <string.h>

#define MOST_SUGGESTED 256

bool hone_joins_builtins(const struct hone_operation *op)
{
    return hone_builtins_yield(op->op, op->backend) ? hone_json_flag(op->document, "competes")
                                                    : hone_has_builtins(op->op, op->backend);
}

bool hone_registration_joins(struct hone_store *store, const char *op, const cJSON *row)
{
    struct hone_error ignored;
    struct hone_operation *registered = hone_store_share_operation(store, op, row, &ignored);
    bool joins = registered && hone_joins_builtins(registered);
    if (registered)
        hone_store_release_operation(store, registered);
    return joins;
}

enum hone_status hone_name_meaning(struct hone_store *store, const char *op, const char *backend,
                                   struct hone_builtins *builtins, cJSON **rows, struct hone_error *err)
{
    const cJSON *row;
    bool yielding = hone_builtins_yield(op, backend), taken = false;
    *rows = NULL;
    if ((yielding || !hone_has_builtins(op, backend)) && !(*rows = hone_store_registrations(store, op, err)))
        return hone_failure(err);
    const cJSON *claims = yielding ? *rows : NULL;
    cJSON_ArrayForEach (row, claims)
        taken |= !hone_registration_joins(store, op, row);
    *builtins = taken ? (struct hone_builtins){ 0 } : hone_builtins_of(op, backend);
    return HONE_OK;
}

enum hone_status hone_name_refuse(struct hone_store *store, const char *name, const char *op, const char *backend,
                                  struct hone_error *err)
{
    const char *known[MOST_SUGGESTED], *each, *elsewhere;
    size_t count = 0;
    const cJSON *row;
    for (size_t i = 0; hone_builtin_subkind(i, &each, &elsewhere); i++) {
        if (strcmp(each, op) == 0)
            return hone_fail(err, HONE_UNSUPPORTED,
                             "%s has no operation for %s devices; use a device of the %s back end from `hone devices`, "
                             "with --device",
                             op, backend, elsewhere);
        if (hone_name_index(each, known, count) < 0)
            known[count++] = each;
    }
    cJSON *registered = hone_store_registered(store, NULL, err);
    cJSON_ArrayForEach (row, registered)
        if (count < HONE_COUNT(known) && hone_name_index(hone_json_text(row, "op", ""), known, count) < 0)
            known[count++] = hone_json_text(row, "op", "");
    hone_error_set(err, HONE_NOT_FOUND, "unknown operation '%s'; %s; tuning an operation file adds it to `hone ops`",
                   name, hone_suggest(op, known, count).text);
    cJSON_Delete(registered);
    return HONE_NOT_FOUND;
}

/* The values that an imported config may have; see daemon/import_check.h. */
#include "daemon/import_check.h"

/* An operation's lists besides the declared ones, which are read once for all its rows. */
struct allowance {
    const struct hone_operation *op;
    size_t param;
    struct hone_values values;
    struct allowance *next;
};

static enum hone_status allow(struct hone_import_check *check, const struct hone_operation *op, size_t param,
                              const cJSON *lists, struct hone_error *err)
{
    const cJSON *list = hone_json_get(lists, op->params[param].name);
    struct allowance *allowance = hone_region_alloc(&check->region, 1, sizeof *allowance);
    if (!allowance)
        return hone_no_memory(err);
    *allowance = (struct allowance){ .op = op, .param = param, .next = check->allowances };
    check->allowances = allowance;
    return list ? hone_param_values(&check->region, &op->params[param], list, &allowance->values, err) : HONE_OK;
}

/* `*known` is false if the parameter's other lists have not been read yet. */
static bool is_allowed(const struct hone_import_check *check, const struct hone_binding *binding, size_t param,
                       bool *known)
{
    *known = false;
    for (const struct allowance *each = check->allowances; each; each = each->next) {
        if (each->op != binding->op || each->param != param)
            continue;
        *known = true;
        if (hone_values_find(each->values, binding->slots[HONE_SLOT_PARAMS + param]) >= 0)
            return true;
    }
    return false;
}

static enum hone_status check_unlisted(struct hone_import_check *check, const struct hone_binding *binding,
                                       size_t param, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    const char *name = op->params[param].name;
    const cJSON *space;
    struct hone_label room;
    bool known;
    if (is_allowed(check, binding, param, &known))
        return HONE_OK;
    if (!known) {
        HONE_TRY_IN(allow(check, op, param, hone_json_get(check->venues.params, "params"), err), err, "%s", name);
        cJSON_ArrayForEach (space, hone_json_get(op->document, "spaces"))
            HONE_TRY(allow(check, op, param, space, err));
        if (is_allowed(check, binding, param, &known))
            return HONE_OK;
    }
    const char *value = hone_value_macro(binding->slots[HONE_SLOT_PARAMS + param], &room);
    return hone_fail(err, HONE_INVALID, "%s=%.100s is not in the space of %s; to allow it, give --param %s=%.100s",
                     name, value, op->name, name, value);
}

enum hone_status hone_import_check_values(struct hone_import_check *check, const struct hone_binding *binding,
                                          struct hone_error *err)
{
    for (size_t p = 0; p < binding->op->param_count; p++)
        if (hone_values_find(binding->op->params[p].values, binding->slots[HONE_SLOT_PARAMS + p]) < 0)
            HONE_TRY(check_unlisted(check, binding, p, err));
    return HONE_OK;
}

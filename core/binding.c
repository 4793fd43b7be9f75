#include "core/binding.h"

#include "core/alignment.h"
#include "core/attribute.h"

#include <math.h>
#include <string.h>

#define FEW_CHOICES 6

const char *const hone_device_names[] = { "device_type",    "compute_units", "max_work_group_size",
                                          "local_mem_size", "vector_width",  "memory_size",
                                          "L1_size",        "L0A_size",      "L0B_size",
                                          "L0C_size",       "UB_size",       "nvidia_capability" };
const size_t hone_device_name_count = HONE_COUNT(hone_device_names);

/* A long list is told by its dtypes and layouts. */
static void list_accepted(const struct hone_tensor *accepted, size_t count, char *list, size_t size)
{
    char layouts[200] = "";
    for (size_t i = 0; i < count; i++) {
        if (count <= FEW_CHOICES)
            hone_append_item(list, size, hone_tensor_format(accepted[i]).text);
        else if (!hone_mentions(list, hone_dtypes[accepted[i].dtype].name))
            hone_append_item(list, size, hone_dtypes[accepted[i].dtype].name);
        if (count > FEW_CHOICES && !hone_mentions(layouts, hone_layout_names[accepted[i].layout]))
            hone_append_item(layouts, sizeof layouts, hone_layout_names[accepted[i].layout]);
    }
    if (layouts[0])
        hone_append(list, size, " with one of the layouts %s", layouts);
}

/* An operation that does not declare one of its subkind's tensors takes it only in the default configuration. */
static enum hone_status check_tensor(const struct hone_operation *op, const struct hone_tensor_choices *signature,
                                     struct hone_tensor given, struct hone_error *err)
{
    char list[400] = "";
    const struct hone_tensor_choices *own = hone_operation_tensor(op, signature->name);
    const struct hone_tensor *accepted = own ? own->accepted : signature->accepted;
    size_t count = own ? own->count : 1;
    for (size_t i = 0; i < count; i++)
        if (accepted[i].dtype == given.dtype && accepted[i].layout == given.layout)
            return HONE_OK;
    list_accepted(accepted, count, list, sizeof list);
    return hone_fail(err, HONE_UNSUPPORTED, "%s=%s is not supported; use one of %s", signature->name,
                     hone_tensor_format(given).text, list);
}

static enum hone_status bind_shape_and_tensors(struct hone_binding *binding, struct hone_error *err)
{
    const struct hone_operation *op = binding->op, *signature = binding->problem->signature;
    for (size_t i = 0; i < signature->attribute_count; i++)
        if (binding->problem->attributes[i] && signature->attributes[i] != &hone_alignment_default &&
            !hone_json_get(hone_json_get(op->document, "attributes"), signature->attributes[i]->string))
            return hone_fail(err, HONE_UNSUPPORTED, "it takes only the default %s", signature->attributes[i]->string);
    for (size_t i = 0; i < signature->tensor_count; i++)
        HONE_TRY(check_tensor(op, &signature->tensors[i], binding->problem->tensors[i], err));
    for (size_t i = 0; i < op->shape_count; i++)
        if (!hone_problem_size(binding->problem, op->shape[i], &binding->slots[HONE_SLOT_SHAPE + i].integer))
            return hone_fail(err, HONE_UNSUPPORTED, "%s has no size '%s'", signature->op, op->shape[i]);
    for (size_t i = 0; i < op->tensor_count; i++) {
        struct hone_tensor tensor;
        if (!hone_problem_tensor(binding->problem, op->tensors[i].name, &tensor))
            return hone_fail(err, HONE_UNSUPPORTED, "%s has no tensor '%s'", signature->op, op->tensors[i].name);
        hone_tensor_slots(tensor, i, binding->slots);
    }
    for (size_t i = 0; i < op->attribute_count; i++)
        binding->slots[HONE_SLOT_ATTRIBUTES + i] = hone_attribute_value(op, i, binding->problem);
    return HONE_OK;
}

enum hone_status hone_bind_problem(struct hone_binding *binding, const struct hone_operation *op,
                                   const struct hone_problem *problem, const struct hone_device_info *device,
                                   struct hone_error *err)
{
    const struct hone_value facts[HONE_COUNT(hone_device_names)] = {
        hone_string(device->type),        hone_int(device->compute_units), hone_int(device->max_work_group_size),
        hone_int(device->local_mem_size), hone_int(device->vector_width),  hone_int(device->memory_size),
        hone_int(device->l1_size),        hone_int(device->l0a_size),      hone_int(device->l0b_size),
        hone_int(device->l0c_size),       hone_int(device->ub_size),       hone_int(device->nvidia_capability),
    };
    *binding = (struct hone_binding){ .op = op, .problem = problem };
    memcpy(&binding->slots[HONE_SLOT_DEVICE], facts, sizeof facts);
    HONE_TRY(bind_shape_and_tensors(binding, err));
    HONE_TRY(hone_alignment_bind(binding, err));
    for (size_t p = 0; p < op->param_count; p++)
        binding->slots[HONE_SLOT_PARAMS + p] = op->params[p].values.items[0];
    return HONE_OK;
}

enum hone_status hone_bind(struct hone_binding *binding, const struct hone_operation *op,
                           const struct hone_problem *problem, const struct hone_device_info *device,
                           struct hone_error *err)
{
    HONE_TRY(hone_bind_problem(binding, op, problem, device, err));
    for (size_t i = 0; i < op->requirements.count; i++) {
        const char *message = op->requirements.messages[i];
        if (!hone_expr_holds(op->requirements.items[i], binding->slots))
            return hone_fail(err, HONE_UNSUPPORTED, "%s%s", message ? "" : "it requires ",
                             message ? message : hone_expr_text(op->requirements.items[i]));
    }
    return HONE_OK;
}

enum hone_status hone_bind_config(struct hone_binding *binding, const cJSON *config, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    const cJSON *member;
    size_t p;
    if (!cJSON_IsObject(config))
        return hone_fail(err, HONE_INVALID, "a config must be an object");
    cJSON_ArrayForEach (member, config)
        HONE_TRY(hone_operation_param(op, member->string, &p, err));
    for (p = 0; p < op->param_count; p++)
        HONE_TRY_IN(hone_param_value(&op->params[p], hone_json_get(config, op->params[p].name),
                                     &binding->slots[HONE_SLOT_PARAMS + p], err),
                    err, "%s", op->params[p].name);
    return HONE_OK;
}

cJSON *hone_binding_config(const struct hone_binding *binding)
{
    cJSON *config = cJSON_CreateObject();
    for (size_t p = 0; p < binding->op->param_count; p++)
        hone_json_put(config, binding->op->params[p].name, hone_value_to_json(binding->slots[HONE_SLOT_PARAMS + p]));
    return config;
}

const struct hone_expr *hone_binding_violation(const struct hone_binding *binding, struct hone_conditions conditions)
{
    for (size_t i = 0; i < conditions.count; i++)
        if (!hone_expr_holds(conditions.items[i], binding->slots))
            return conditions.items[i];
    return NULL;
}

double hone_binding_flops(const struct hone_binding *binding)
{
    struct hone_error err;
    double flops;
    bool known = binding->op->flops && hone_expr_real(binding->op->flops, binding->slots, &flops, &err) == HONE_OK;
    return known && flops > 0 && isfinite(flops) ? flops : 0;
}

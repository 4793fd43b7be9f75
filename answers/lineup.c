/* Which of an OpConfig's operations compete for a problem; see answers/pool.h. */
#include "answers/pool.h"
#include "core/cache_mode.h"
#include "core/plan.h"
#include "ops/gemm_family.h"

#include <string.h>

static enum hone_status accepts(const struct hone_operation *op, const struct hone_problem *problem,
                                const struct hone_device_info *device, struct hone_binding *binding,
                                struct hone_error *err)
{
    if (strcmp(op->backend, device->backend) != 0)
        return hone_fail(err, HONE_UNSUPPORTED, "it runs on %s devices", op->backend);
    return hone_bind(binding, op, problem, device, err);
}

static bool has_own_reference(const struct hone_operation *op)
{
    bool has = op->builtin || op->reference.count > 0;
    for (size_t i = 0; i < op->arg_count; i++)
        has |= op->args[i].expect.kind != HONE_CONTENT_NONE;
    return has;
}

/* A built-in subkind keeps its own arguments and reference, whoever competes in it. Otherwise the first operation
 * with a reference of its own leads, since that is a better judge than a default config. */
static const struct hone_operation *find_lead(const struct hone_op_config *entry, const struct hone_problem *problem,
                                              const struct hone_device_info *device)
{
    struct hone_builtins candidates = { entry->operations.items, entry->operations.count };
    struct hone_binding binding;
    struct hone_error ignored;
    if (entry->signature->builtin)
        candidates = entry->builtins;
    const struct hone_operation *first = NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        const struct hone_operation *op = candidates.items[i];
        if (accepts(op, problem, device, &binding, &ignored) != HONE_OK)
            continue;
        if (has_own_reference(op))
            return op;
        first = first ? first : op;
    }
    return first ? first : entry->signature;
}

/* What the operation file's conditions cannot say: that a group list fits its problem. */
static enum hone_status check_groups(const struct hone_problem *problem, struct hone_error *err)
{
    struct hone_gemm gemm = { 0 };
    enum hone_status status = problem->signature->builtin ? hone_gemm_read(problem, &gemm, err) : HONE_OK;
    hone_gemm_clear(&gemm);
    return status == HONE_UNSUPPORTED ? HONE_OK : status;
}

static enum hone_status check_size(const struct hone_problem *problem, const struct hone_device_info *device,
                                   struct hone_lineup *lineup, struct hone_error *err)
{
    struct hone_binding binding;
    struct hone_plan plan;
    HONE_TRY(hone_bind_problem(&binding, lineup->lead, problem, device, err));
    lineup->flops = hone_binding_flops(&binding);
    enum hone_status status = hone_plan_shared(&binding, &plan, err);
    if (status == HONE_OK)
        status = hone_plan_fits(&plan, device, &lineup->bytes, err);
    if (status == HONE_UNSUPPORTED || (status != HONE_OK && strstr(err->message, "64 bits")))
        hone_append(err->message, sizeof err->message, "; use a smaller shape");
    return status;
}

enum hone_status hone_op_config_filter(const struct hone_op_config *entry, const struct hone_problem *problem,
                                       const struct hone_device_info *device, const char *kernels,
                                       struct hone_lineup *lineup, struct hone_error *err)
{
    char reasons[sizeof err->message] = "", names[400] = "";
    struct hone_operations *accepted = &lineup->accepted;
    *lineup = (struct hone_lineup){ .lead = find_lead(entry, problem, device) };
    HONE_TRY(hone_cache_mode_read(problem, &(struct hone_cache_mode){ 0 }, err));
    HONE_TRY(check_groups(problem, err));
    HONE_TRY(check_size(problem, device, lineup, err));
    for (size_t i = 0; i < entry->operations.count; i++) {
        const struct hone_operation *op = entry->operations.items[i];
        struct hone_binding binding;
        hone_append_item(names, sizeof names, op->name);
        if (kernels && !strstr(op->name, kernels))
            continue;
        if (accepts(op, problem, device, &binding, err) != HONE_OK) {
            if (!strstr(reasons, err->message))
                hone_append(reasons, sizeof reasons, "; %s: %s", op->name, err->message);
            continue;
        }
        size_t at = hone_binding_violation(&binding, op->suits) ? accepted->count : lineup->suited++;
        for (size_t later = accepted->count++; later > at; later--)
            accepted->items[later] = accepted->items[later - 1];
        accepted->items[at] = op;
    }
    if (accepted->count)
        return HONE_OK;
    if (!reasons[0])
        return hone_fail(err, HONE_NOT_FOUND, "no operation of %s has '%s' in its name; they are %s",
                         entry->signature->op, kernels, names);
    return hone_fail(err, HONE_UNSUPPORTED, "no operation of %s accepts this problem on %s%s", entry->signature->op,
                     device->id, reasons);
}

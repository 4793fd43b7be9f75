/* What a problem will cost a night, as far as can be told without the node's device. */
#include "core/binding.h"
#include "core/problem.h"
#include "tools/request.h"
#include "tools/slurm/split.h"

#include <math.h>
#include <string.h>

#define MAX_SUBKINDS 64

/* Below this many operations, building and checking a config outweigh running it. */
#define FLOPS_OF_FIXED_COSTS 4e9

/* An operation of each subkind that a suite tunes. */
struct signatures {
    struct hone_operation *items[MAX_SUBKINDS];
    size_t count;
};

static void add_signature(struct signatures *signatures, const cJSON *document)
{
    struct hone_error ignored;
    struct hone_operation *op = signatures->count < MAX_SUBKINDS ? hone_operation_parse(document, &ignored) : NULL;
    bool is_new = op;
    for (size_t i = 0; is_new && i < signatures->count; i++)
        is_new = strcmp(signatures->items[i]->op, op->op) != 0;
    if (is_new)
        signatures->items[signatures->count++] = op;
    else
        hone_operation_free(op);
}

static void add_named(struct signatures *signatures, const char *name, const cJSON *known)
{
    const cJSON *entry;
    char full[PATH_MAX + sizeof "/basic"];
    hone_subkind_named(name, full, sizeof full);
    cJSON_ArrayForEach (entry, known)
        if (hone_json_is(entry, "op", full)) {
            add_signature(signatures, hone_json_get(entry, "document"));
            return;
        }
}

/* The root, since a job gives a dear problem more time, but fewer trials. What cannot be read is left to the node to
 * refuse. */
static double cost_of(const struct hone_operation *signature, const cJSON *json)
{
    static const struct hone_device_info no_device;
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_error ignored;
    double flops = 0;
    if (hone_problem_parse(signature, json, &problem, &ignored) == HONE_OK &&
        hone_bind_problem(&binding, signature, &problem, &no_device, &ignored) == HONE_OK)
        flops = hone_binding_flops(&binding);
    return isfinite(flops) && flops > 0 ? sqrt(1 + flops / FLOPS_OF_FIXED_COSTS) : 1;
}

size_t slurm_suite_costs(const cJSON *suite, const cJSON *known, double *costs)
{
    const cJSON *request = hone_json_get(suite, "request"), *item;
    struct signatures signatures = { 0 };
    char name[PATH_MAX];
    size_t count = 0;
    cJSON_ArrayForEach (item, hone_json_get(request, "operations"))
        add_signature(&signatures, item);
    for (const char *rest = hone_json_text(request, "op", NULL); cli_next_operation(&rest, name);)
        add_named(&signatures, name, known);
    cJSON_ArrayForEach (item, hone_json_get(suite, "problems")) {
        double cost = 0;
        for (size_t i = 0; i < signatures.count; i++)
            cost += cost_of(signatures.items[i], item);
        costs[count++] = fmax(1, cost);
    }
    for (size_t i = 0; i < signatures.count; i++)
        hone_operation_free(signatures.items[i]);
    return count;
}

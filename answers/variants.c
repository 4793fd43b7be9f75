/* Reading a problem, which may call for other operations than its entry's; see answers/pool.h. */
#include "answers/pool.h"
#include "ops/generated.h"

#include <stdlib.h>

static const struct hone_op_config *with_signature(const struct hone_pool *pool, const struct hone_operation *signature)
{
    for (size_t i = 0; i < pool->count; i++)
        if (pool->entries[i].signature == signature)
            return &pool->entries[i];
    for (size_t i = 0; i < pool->variant_count; i++)
        if (pool->variants[i]->signature == signature)
            return pool->variants[i];
    return NULL;
}

const struct hone_op_config *hone_pool_entry(const struct hone_pool *pool, const struct hone_problem *problem)
{
    return with_signature(pool, problem->signature);
}

/* Each built-in operation gives way to its counterpart. Users' operations stay, unless they have taken the name. */
static enum hone_status add_variant(struct hone_pool *pool, const struct hone_op_config *entry,
                                    struct hone_builtins builtins, struct hone_error *err)
{
    if (pool->variant_count == HONE_MAX_EXPRESSIONS)
        return hone_fail(err, HONE_INVALID, "a request takes at most %d different expressions", HONE_MAX_EXPRESSIONS);
    struct hone_op_config *variant = malloc(sizeof *variant);
    if (!variant || !hone_grow(&pool->variants, pool->variant_count, sizeof(struct hone_op_config *))) {
        free(variant);
        return hone_no_memory(err);
    }
    *variant = *entry;
    variant->signature = builtins.items[0];
    variant->builtins = builtins;
    if (!entry->builtins.count)
        variant->operations.count = builtins.count;
    for (size_t i = 0; i < builtins.count; i++)
        if (!entry->builtins.count || variant->operations.items[i] == entry->builtins.items[i])
            variant->operations.items[i] = builtins.items[i];
    pool->variants[pool->variant_count++] = variant;
    return HONE_OK;
}

static enum hone_status use_builtins(struct hone_pool *pool, const struct hone_op_config *entry,
                                     struct hone_builtins plain, const cJSON *json,
                                     const struct hone_operation **signature, struct hone_error *err)
{
    struct hone_builtins builtins;
    HONE_TRY(hone_generated_share(plain, json, &builtins, err));
    *signature = builtins.items[0];
    bool known = with_signature(pool, *signature);
    enum hone_status status = known ? HONE_OK : add_variant(pool, entry, builtins, err);
    if (known || status != HONE_OK)
        hone_generated_release(builtins);
    return status;
}

static bool fits(const struct hone_operation *signature, const cJSON *json)
{
    struct hone_problem problem;
    struct hone_error ignored;
    return hone_problem_check_names(&signature, 1, json, &ignored) == HONE_OK &&
           hone_problem_parse(signature, json, &problem, &ignored) == HONE_OK;
}

static enum hone_status find_signature(struct hone_pool *pool, const struct hone_op_config *entry, const cJSON *json,
                                       const struct hone_operation **signature, struct hone_error *err)
{
    const struct hone_operation *own = *signature = entry->signature, *builtin;
    struct hone_error ignored;
    if (own->builtin)
        return hone_expression_attribute(own) ? use_builtins(pool, entry, entry->builtins, json, signature, err)
                                              : HONE_OK;
    if (pool->count == 1 && !pool->sent_count && hone_builtins_yield(own->op, pool->device.backend) &&
        !fits(own, json) &&
        use_builtins(pool, entry, hone_builtins_of(own->op, pool->device.backend), json, &builtin, &ignored) ==
            HONE_OK &&
        fits(builtin, json))
        *signature = builtin;
    return HONE_OK;
}

enum hone_status hone_pool_check_names(struct hone_pool *pool, const cJSON *problem, struct hone_error *err)
{
    const struct hone_operation *signatures[HONE_MAX_SUBKINDS];
    for (size_t i = 0; i < pool->count; i++)
        HONE_TRY(find_signature(pool, &pool->entries[i], problem, &signatures[i], err));
    return hone_problem_check_names(signatures, pool->count, problem, err);
}

enum hone_status hone_pool_read(struct hone_pool *pool, const struct hone_op_config *entry, const cJSON *json,
                                struct hone_problem *problem, struct hone_error *err)
{
    const struct hone_operation *signature;
    HONE_TRY(find_signature(pool, entry, json, &signature, err));
    return hone_generated_read(signature, json, problem, err);
}

#include "answers/pin.h"

#include "answers/question.h"
#include "core/space.h"

#include <string.h>

static bool has_params(const struct hone_operation *op, const cJSON *config)
{
    struct hone_error ignored;
    const cJSON *setting;
    size_t p;
    cJSON_ArrayForEach (setting, config)
        if (hone_operation_param(op, setting->string, &p, &ignored) != HONE_OK)
            return false;
    return true;
}

/* The one that is named; else the current answer's, unless only another has the config's parameters. */
static enum hone_status choose_operation(struct hone_question *question, const cJSON *request,
                                         const struct hone_operation **op, struct hone_error *err)
{
    const struct hone_operations *accepted = &question->lineup.accepted;
    const char *name = hone_json_text(request, "operation", NULL), *names[HONE_MAX_COMPETITORS];
    const cJSON *config = hone_json_get(request, "config");
    *op = question->binding.op;
    for (size_t i = 0; i < accepted->count; i++) {
        names[i] = accepted->items[i]->name;
        if (!has_params(*op, config) && has_params(accepted->items[i], config))
            *op = accepted->items[i];
    }
    if (name)
        HONE_TRY(hone_pool_find(question->pool, question->entry, name, op, err));
    if (!*op || strcmp((*op)->backend, question->pool->device.backend) != 0)
        return hone_fail(err, HONE_NOT_FOUND, "%s has no operation '%s' for %s; %s", question->problem.signature->op,
                         name, question->pool->device.id, hone_suggest(name, names, accepted->count).text);
    return HONE_OK;
}

/* Parameters that `config` leaves out are the current answer's, or else the default's. `*unlisted` is the name of one
 * that it changes to a value outside its list. */
static enum hone_status compose(const struct hone_question *question, const struct hone_operation *op,
                                const cJSON *config, struct hone_binding *binding, const char **unlisted,
                                struct hone_error *err)
{
    const cJSON *setting;
    *binding = question->binding;
    if (op != binding->op) {
        HONE_TRY(hone_bind(binding, op, &question->problem, &question->pool->device, err));
        HONE_TRY(hone_bind_default(binding, err));
    }
    cJSON_ArrayForEach (setting, config) {
        struct hone_value value;
        size_t p;
        HONE_TRY(hone_operation_param(op, setting->string, &p, err));
        HONE_TRY_IN(hone_param_value(&op->params[p], setting, &value, err), err, "%s", op->params[p].name);
        if (!hone_value_equal(value, binding->slots[HONE_SLOT_PARAMS + p]) &&
            hone_values_find(op->params[p].values, value) < 0)
            *unlisted = op->params[p].name;
        binding->slots[HONE_SLOT_PARAMS + p] = value;
    }
    return HONE_OK;
}

/* A value that its author did not list may break a kernel in ways that no constraint states. */
static enum hone_status validate(const struct hone_question *question, const struct hone_binding *binding,
                                 const char *unlisted, struct hone_error *err)
{
    cJSON *trial;
    HONE_TRY(hone_config_is_usable(binding, &question->pool->device, err));
    HONE_TRY(hone_question_vet(question, binding, &trial, err));
    bool ran = hone_json_get(trial, "time_ns");
    cJSON_Delete(trial);
    if (unlisted && !ran)
        return hone_fail(err, HONE_INVALID, "the value of %s is not in its list; tune with it first, using --param",
                         unlisted);
    return HONE_OK;
}

static enum hone_status pin(struct hone_question *question, const cJSON *request, struct hone_error *err)
{
    struct hone_pool *pool = question->pool;
    struct hone_new_pin made = { .problem = &question->problem, .device = &pool->device };
    struct hone_binding binding;
    const char *unlisted = NULL;
    HONE_TRY(hone_question_answer(question, err));
    HONE_TRY(choose_operation(question, request, &made.op, err));
    HONE_TRY_IN(compose(question, made.op, hone_json_get(request, "config"), &binding, &unlisted, err), err,
                "cannot pin a config of %s", made.op->name);
    HONE_TRY_IN(validate(question, &binding, unlisted, err), err, "cannot pin this config of %s", made.op->name);
    for (size_t i = 0; i < pool->sent_count; i++)
        made.registering |= pool->owned[i] == made.op;
    cJSON *config = hone_binding_config(&binding);
    made.config = config;
    enum hone_status status = hone_store_pin(pool->store, made, err);
    cJSON_Delete(config);
    return status;
}

static enum hone_status unpin(struct hone_question *question, const cJSON *request, struct hone_error *err)
{
    struct hone_pool *pool = question->pool;
    HONE_TRY(hone_store_site(pool->store, &question->problem, &pool->device, &question->site, err));
    return hone_store_unpin(pool->store, question->site, err);
}

static cJSON *change(enum hone_status (*step)(struct hone_question *, const cJSON *, struct hone_error *),
                     const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err)
{
    struct hone_pool pool;
    struct hone_question question = { 0 };
    cJSON *answer = NULL;
    if (hone_pool_open(&pool, catalog, request, err) == HONE_OK &&
        hone_question_open(&question, &pool, request, err) == HONE_OK && step(&question, request, err) == HONE_OK)
        answer = hone_answer_in_pool(&pool, request, request, err);
    cJSON_Delete(question.answer);
    hone_pool_clear(&pool);
    return answer;
}

cJSON *hone_answer_pin(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err)
{
    return change(pin, catalog, request, err);
}

cJSON *hone_answer_unpin(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err)
{
    return change(unpin, catalog, request, err);
}

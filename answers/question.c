#include "answers/question.h"

#include "core/plan.h"
#include "core/space.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum hone_status hone_question_open(struct hone_question *question, struct hone_pool *pool, const cJSON *problem,
                                    struct hone_error *err)
{
    *question = (struct hone_question){ .pool = pool };
    if (pool->count > 1)
        return hone_fail(err, HONE_INVALID, "an answer is for one subkind; ask for each on its own");
    HONE_TRY(hone_pool_check_names(pool, problem, err));
    HONE_TRY(hone_pool_read(pool, pool->entries, problem, &question->problem, err));
    question->entry = hone_pool_entry(pool, &question->problem);
    HONE_TRY(hone_op_config_filter(question->entry, &question->problem, &pool->device, NULL, &question->lineup, err));
    question->answer = hone_answer_new(&question->problem, &pool->device, question->lineup.flops, NULL);
    return question->answer ? HONE_OK : hone_no_memory(err);
}

/* What a kernel declares in its source only a build can tell. */
static enum hone_status check_limits(const struct hone_plan *plan, const struct hone_plan_launch *planned,
                                     const struct hone_device_info *device, struct hone_error *err)
{
    const struct hone_launch *launch = planned->launch;
    double items = 1, local_bytes = 0;
    for (unsigned d = 0; d < launch->dims; d++)
        items *= (double)planned->local[d];
    for (size_t i = 0; i < launch->arg_count; i++)
        if (plan->op->args[launch->args[i]].arg_class == HONE_ARG_LOCAL)
            local_bytes += (double)plan->args[launch->args[i]].bytes;
    if (items > (double)device->max_work_group_size)
        return hone_fail(err, HONE_UNSUPPORTED, "%s needs work-groups of %.0f items, and %s allows %" PRId64,
                         launch->kernel, items, device->id, device->max_work_group_size);
    if (local_bytes > (double)device->local_mem_size)
        return hone_fail(err, HONE_UNSUPPORTED, "%s needs %.0f bytes of local memory, and %s has %" PRId64,
                         launch->kernel, local_bytes, device->id, device->local_mem_size);
    return HONE_OK;
}

enum hone_status hone_config_is_usable(const struct hone_binding *binding, const struct hone_device_info *device,
                                       struct hone_error *err)
{
    struct hone_plan plan;
    double bytes;
    HONE_TRY(hone_config_check(binding, HONE_WHOLE_SPACE.traits, err));
    if (binding->op->command || binding->op->replay)
        return HONE_OK;
    HONE_TRY(hone_plan_make(binding, &binding->op->launches, &plan, err));
    for (size_t i = 0; i < plan.launch_count; i++)
        HONE_TRY(check_limits(&plan, &plan.launches[i], device, err));
    return hone_plan_fits(&plan, device, &bytes, err);
}

enum hone_status hone_question_bind(struct hone_question *question, const char *name, const cJSON *config,
                                    struct hone_binding *binding, struct hone_error *err)
{
    struct hone_pool *pool = question->pool;
    const struct hone_operation *op;
    HONE_TRY(hone_pool_find(pool, question->entry, name, &op, err));
    if (!op || strcmp(op->backend, pool->device.backend) != 0)
        return hone_fail(err, HONE_NOT_FOUND, "%s has no operation '%s' for %s", question->problem.signature->op, name,
                         pool->device.id);
    HONE_TRY(hone_bind(binding, op, &question->problem, &pool->device, err));
    HONE_TRY(hone_bind_config(binding, config, err));
    return hone_config_is_usable(binding, &pool->device, err);
}

cJSON *hone_question_verdict(const struct hone_question *question, struct hone_site site,
                             const struct hone_binding *binding, struct hone_error *err)
{
    cJSON *config = hone_binding_config(binding);
    char *text = hone_json_print(config, NULL);
    cJSON *verdict = text ? hone_store_verdict(question->pool->store, site, binding->op, text, err) : NULL;
    if (!text)
        (void)hone_no_memory(err);
    free(text);
    cJSON_Delete(config);
    return verdict;
}

bool hone_verdict_is_damning(const cJSON *verdict)
{
    const char *status = hone_json_text(verdict, "status", "");
    return strcmp(status, hone_trial_status_names[HONE_TRIAL_WRONG]) == 0 ||
           strcmp(status, hone_trial_status_names[HONE_TRIAL_CRASH]) == 0;
}

enum hone_status hone_question_vet(const struct hone_question *question, const struct hone_binding *binding,
                                   cJSON **verdict, struct hone_error *err)
{
    cJSON *found = hone_question_verdict(question, question->site, binding, err);
    enum hone_status status = found ? HONE_OK : hone_failure(err);
    bool current = hone_is_of_operation(binding->op, found);
    if (current && hone_verdict_is_damning(found))
        status = hone_fail(err, HONE_INVALID, "its trial on this problem has the status '%s': %s",
                           hone_json_text(found, "status", ""), hone_json_text(found, "message", "no message"));
    *verdict = status != HONE_OK ? NULL : current ? found : cJSON_CreateNull();
    if (*verdict != found)
        cJSON_Delete(found);
    return status;
}

enum hone_status hone_question_check_addresses(const struct hone_question *question, const struct hone_operation *op,
                                               const cJSON *origin, struct hone_error *err)
{
    if (!question->problem.signature->placement.unspecialised || hone_is_of_operation(op, origin))
        return HONE_OK;
    for (const struct hone_arg *arg = op->args; arg < op->args + op->arg_count; arg++) {
        bool was_too;
        if (!hone_arg_is_shared(arg) || arg->treatment != HONE_DO_NOT_SPECIALISE)
            continue;
        HONE_TRY(hone_store_is_unspecialised(question->pool->store, hone_json_text(origin, "identity", ""), arg->name,
                                             &was_too, err));
        if (!was_too)
            return hone_fail(err, HONE_INVALID, "it was tuned before %s became do_not_specialise", arg->name);
    }
    return HONE_OK;
}

enum hone_status hone_question_accept(struct hone_question *question, const struct hone_binding *binding,
                                      struct hone_error *err)
{
    question->binding = *binding;
    hone_answer_set_config(question->answer, binding);
    return hone_bind_config(&question->binding, hone_json_get(question->answer, "config"), err);
}

bool hone_question_is_fresh(const struct hone_question *question, const struct hone_operation *op, const cJSON *origin)
{
    return hone_is_of_operation(op, origin) && !hone_has_other_driver(&question->pool->device, origin);
}

void hone_question_date(struct hone_question *question, const cJSON *origin)
{
    bool edited = !hone_is_of_operation(question->binding.op, origin),
         new_driver = hone_has_other_driver(&question->pool->device, origin);
    hone_json_put(question->answer, "imported", cJSON_CreateBool(hone_json_flag(origin, "imported")));
    hone_json_put(question->answer, "stale", cJSON_CreateBool(edited || new_driver));
    if (edited)
        hone_question_warn(question, "the operation has changed since this was %s",
                           hone_json_flag(question->answer, "pinned") ? "pinned" : "tuned");
    else if (new_driver)
        hone_question_warn(question, "the driver or its settings have changed since this was tuned");
    if (new_driver)
        hone_question_explain(question, "the driver was \"%s\", and is now \"%s\"",
                              hone_json_text(origin, "fingerprint", ""), question->pool->device.fingerprint);
}

void hone_question_explain(struct hone_question *question, const char *fmt, ...)
{
    char sentence[2048];
    va_list args;
    if (!question->explanation)
        return;
    va_start(args, fmt);
    vsnprintf(sentence, sizeof sentence, fmt, args);
    va_end(args);
    hone_mend_utf8(sentence);
    cJSON_AddItemToArray(question->explanation, cJSON_CreateString(sentence));
}

void hone_question_warn(struct hone_question *question, const char *fmt, ...)
{
    char sentence[1024], message[2048] = "";
    const char *earlier = hone_json_text(question->answer, "message", "");
    va_list args;
    va_start(args, fmt);
    vsnprintf(sentence, sizeof sentence, fmt, args);
    va_end(args);
    hone_append(message, sizeof message, "%s%s%s", earlier, earlier[0] ? "; " : "", sentence);
    hone_mend_utf8(message);
    hone_json_put(question->answer, "message", cJSON_CreateString(message));
    hone_question_explain(question, "%s", sentence);
}

struct hone_pairs hone_question_spell(const struct hone_question *question, const int64_t *shape)
{
    const struct hone_operation *signature = question->problem.signature;
    struct hone_pairs pairs = { "" };
    for (size_t i = 0; i < signature->shape_count; i++)
        hone_append(pairs.text, sizeof pairs.text, "%s%s=%" PRId64, i ? " " : "", signature->shape[i], shape[i]);
    return pairs;
}

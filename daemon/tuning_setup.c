/* What a search and a check both need before they measure. */
#include "core/clock.h"
#include "core/command.h"
#include "daemon/tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hone_tuning_begin(struct hone_tuning *tuning, struct hone_job *job, const struct hone_problem *problem)
{
    *tuning = (struct hone_tuning){ .job = job, .problem = problem, .began = hone_now() };
    tuning->baseline = tuning->incumbent = tuning->best = HONE_NO_TRIAL;
}

void hone_tuning_end(struct hone_tuning *tuning)
{
    hone_crew_forget(tuning);
    for (size_t i = 0; i < tuning->attempt_count; i++)
        free(tuning->attempts[i].config);
    free(tuning->attempts);
    cJSON_Delete(tuning->lead_default);
}

static const char *reference_of(const struct hone_operation *lead)
{
    if (lead->replay)
        return "recording";
    if (lead->command)
        return hone_command_has(lead->command, HONE_STEP_CHECK) ? "check" : "none";
    for (size_t i = 0; i < lead->arg_count; i++)
        if (lead->args[i].expect.kind != HONE_CONTENT_NONE)
            return "expected";
    return lead->builtin ? "host" : lead->reference.count ? "kernel" : "default";
}

enum hone_status hone_tuning_choose_reference(struct hone_tuning *tuning, struct hone_error *err)
{
    const struct hone_operation *lead = tuning->lineup.lead;
    struct hone_binding binding;
    struct hone_hash standard = lead->identity;
    size_t entrant;
    HONE_TRY(hone_tuning_enter(tuning, lead, &entrant, err));
    HONE_TRY(hone_bind_problem(&binding, lead, tuning->problem, &tuning->job->request.pool.device, err));
    if (!lead->builtin && hone_bind_default(&binding, err) == HONE_NOMEM)
        return HONE_NOMEM;
    tuning->lead_default = hone_binding_config(&binding);
    tuning->reference = reference_of(lead);
    if (strcmp(tuning->reference, "default") == 0)
        standard = hone_hash_chain(standard, hone_json_hash(tuning->lead_default).text);
    snprintf(tuning->method.text, sizeof tuning->method.text, "warm %s", lead->builtin ? "host" : standard.text);
    return HONE_OK;
}

bool hone_tuning_bind(struct hone_tuning *tuning, const struct hone_op_config *entry, const cJSON *record,
                      struct hone_binding *binding)
{
    struct hone_pool *pool = &tuning->job->request.pool;
    const struct hone_operation *op = NULL;
    struct hone_error ignored;
    return hone_json_get(record, "operation") &&
           hone_pool_find(pool, entry, hone_json_text(record, "operation", ""), &op, &ignored) == HONE_OK && op &&
           hone_bind(binding, op, tuning->problem, &pool->device, &ignored) == HONE_OK &&
           hone_bind_config(binding, hone_json_get(record, "config"), &ignored) == HONE_OK &&
           hone_config_check(binding, HONE_WHOLE_SPACE.traits, &ignored) == HONE_OK;
}

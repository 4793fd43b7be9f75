/* Takes trials from the store where it can, and puts new ones there. */
#include "daemon/tuning.h"

#include <stdlib.h>

static bool can_reuse(const struct hone_tuning *tuning, const struct hone_trial_row *row)
{
    struct hone_limits limits = hone_tuning_limits(tuning, NULL);
    if (!row->id || row->job == tuning->job->place.job)
        return row->id;
    bool unchecked = row->status == HONE_TRIAL_OK && row->verified == HONE_VERIFIED_NONE;
    if (unchecked && tuning->job->request.pool.device.simulated && tuning->job->request.verify_all)
        return false;
    if (tuning->job->request.retry && (row->status == HONE_TRIAL_COMPILE || row->status == HONE_TRIAL_LAUNCH))
        return false;
    return !tuning->job->request.remeasure &&
           !(row->build_deadline > 0 && row->build_deadline < limits.seconds[HONE_PHASE_BUILD]) &&
           !(row->launch_deadline > 0 && row->launch_deadline < limits.seconds[HONE_PHASE_LAUNCH]);
}

enum hone_status hone_tuning_is_known(struct hone_tuning *tuning, struct hone_attempt *attempt, bool *known,
                                      struct hone_error *err)
{
    struct hone_trial_key key = { tuning->entrants[attempt->entrant].id, attempt->config, tuning->method.text };
    HONE_TRY(hone_store_find_trial(tuning->job->daemon->store, &tuning->job->place, &key, &attempt->row, err));
    *known = can_reuse(tuning, &attempt->row);
    attempt->row.id = *known ? attempt->row.id : 0;
    return HONE_OK;
}

/* Leaves the attempt's row without an id if measuring was halted. */
static enum hone_status obtain(struct hone_tuning *tuning, struct hone_attempt *attempt, struct hone_error *err)
{
    struct hone_job *job = tuning->job;
    struct hone_store *store = job->daemon->store;
    struct hone_trial_key key = { tuning->entrants[attempt->entrant].id, attempt->config, tuning->method.text };
    struct hone_outcome outcome = { 0 };
    bool known;
    HONE_TRY(hone_tuning_is_known(tuning, attempt, &known, err));
    if (known)
        return attempt->listed ? hone_store_list_trial(store, &job->place, attempt->row.id, err) : HONE_OK;
    HONE_TRY(hone_tuning_measure(tuning, attempt, &outcome, err));
    if (hone_tuning_halted(tuning))
        return HONE_OK;
    return hone_store_add_trial(store, hone_job_place(job), &key, &outcome, attempt->listed, &attempt->row, err);
}

enum hone_status hone_tuning_enter(struct hone_tuning *tuning, const struct hone_operation *op, size_t *entrant,
                                   struct hone_error *err)
{
    for (*entrant = 0; *entrant < tuning->entrant_count; ++*entrant)
        if (tuning->entrants[*entrant].op == op)
            return HONE_OK;
    tuning->entrants[tuning->entrant_count++].op = op;
    tuning->job->load++;
    return hone_store_operation(tuning->job->daemon->store, op, &tuning->entrants[*entrant].id, err);
}

enum hone_status hone_attempt_make(struct hone_tuning *tuning, const struct hone_binding *binding,
                                   struct hone_attempt *attempt, struct hone_error *err)
{
    *attempt = (struct hone_attempt){ 0 };
    HONE_TRY(hone_tuning_enter(tuning, binding->op, &attempt->entrant, err));
    cJSON *config = hone_binding_config(binding);
    attempt->config = hone_json_print(config, NULL);
    cJSON_Delete(config);
    return attempt->config ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_tuning_try(struct hone_tuning *tuning, const struct hone_binding *binding, bool listed,
                                 size_t *attempt, struct hone_error *err)
{
    struct hone_attempt made;
    *attempt = HONE_NO_TRIAL;
    HONE_TRY(hone_attempt_make(tuning, binding, &made, err));
    made.listed = listed;
    enum hone_status status = hone_grow(&tuning->attempts, tuning->attempt_count, sizeof made)
                                  ? obtain(tuning, &made, err)
                                  : hone_no_memory(err);
    if (status != HONE_OK || !made.row.id) {
        free(made.config);
        return status;
    }
    *attempt = tuning->attempt_count++;
    tuning->attempts[*attempt] = made;
    if (!listed)
        return HONE_OK;
    tuning->listed++;
    tuning->measured += made.row.job == tuning->job->place.job;
    tuning->counts[made.row.status]++;
    if (made.row.status == HONE_TRIAL_OK &&
        (hone_tuning_best_ns(tuning) == 0 || made.row.time_ns < hone_tuning_best_ns(tuning)))
        tuning->best = *attempt;
    return HONE_OK;
}

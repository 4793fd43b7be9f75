/* A problem's progress and result, as the protocol gives them. */
#include "answers/answer.h"
#include "core/clock.h"
#include "daemon/tuning.h"
#include "store/lookup.h"

#include <math.h>
#include <string.h>

#define TOP 10
#define SUSPICIOUS_SHARE 0.75

size_t hone_tuning_rank(const struct hone_tuning *tuning, size_t *ranked, size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < tuning->attempt_count; i++) {
        const struct hone_attempt *attempt = &tuning->attempts[i];
        if (!attempt->listed || attempt->row.status != HONE_TRIAL_OK)
            continue;
        size_t at = count < most ? count++ : most;
        for (; at > 0 && tuning->attempts[ranked[at - 1]].row.time_ns > attempt->row.time_ns; at--)
            if (at < most)
                ranked[at] = ranked[at - 1];
        if (at < most)
            ranked[at] = i;
    }
    return count;
}

static cJSON *describe(const struct hone_tuning *tuning, const struct hone_attempt *attempt)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "operation", tuning->entrants[attempt->entrant].op->name);
    hone_json_put(json, "config", cJSON_Parse(attempt->config));
    return json;
}

static cJSON *describe_timed(const struct hone_tuning *tuning, size_t attempt)
{
    if (attempt == HONE_NO_TRIAL)
        return NULL;
    cJSON *json = describe(tuning, &tuning->attempts[attempt]);
    hone_json_put(json, "time_ns", hone_json_ns(tuning->attempts[attempt].row.time_ns));
    return json;
}

static double default_ns(const struct hone_tuning *tuning)
{
    return tuning->baseline == HONE_NO_TRIAL ? 0 : tuning->attempts[tuning->baseline].row.time_ns;
}

/* A job ends at whichever budget it reaches first. */
static double fraction_done(const struct hone_tuning *tuning, double elapsed, size_t done)
{
    const struct hone_request *request = &tuning->job->request;
    double tried = (double)(request->search.trials > 0 ? tuning->measured : tuning->listed);
    double by_trials =
        ((double)done + fmin(1, tried / (tuning->expected_trials + 1))) / (double)tuning->job->shared->problems;
    return fmin(1, fmax(by_trials, request->seconds > 0 ? elapsed / request->seconds : 0));
}

void hone_tuning_publish(struct hone_tuning *tuning, const char *stage, const struct hone_attempt *running)
{
    struct hone_job *job = tuning->job;
    if (!hone_worklist_leads(job->shared->worklist, job->task))
        return;
    size_t done = hone_worklist_done(job->shared->worklist);
    double elapsed = hone_now() - job->started, fraction = fraction_done(tuning, elapsed, done);
    bool can_tell = job->request.seconds > 0 || done > 0 || tuning->measured > 1;
    cJSON *progress = cJSON_CreateObject();
    cJSON_AddNumberToObject(progress, "job", (double)job->place.job);
    cJSON_AddStringToObject(progress, "state", hone_job_state_names[HONE_RUNNING]);
    cJSON_AddNumberToObject(progress, "problems", (double)job->shared->problems);
    cJSON_AddNumberToObject(progress, "problems_done", (double)done);
    hone_json_put(progress, "problem", hone_problem_to_json(tuning->problem));
    cJSON_AddNumberToObject(progress, "trials", (double)tuning->listed);
    cJSON_AddNumberToObject(progress, "failures", (double)(tuning->listed - tuning->counts[HONE_TRIAL_OK]));
    cJSON_AddNumberToObject(progress, "fraction", fraction);
    hone_json_put(progress, "seconds_left",
                  can_tell && fraction > 0 ? cJSON_CreateNumber(round(elapsed * (1 - fraction) / fraction)) : NULL);
    cJSON_AddStringToObject(progress, "stage", stage);
    cJSON_AddBoolToObject(progress, "simulated", job->request.pool.device.simulated);
    hone_json_put(progress, "running", describe(tuning, running));
    hone_json_put(progress, "best", describe_timed(tuning, tuning->best));
    hone_json_put(progress, "flops", tuning->lineup.flops > 0 ? cJSON_CreateNumber(tuning->lineup.flops) : NULL);
    hone_json_put(progress, "default_time_ns", hone_json_ns(default_ns(tuning)));
    job->control->publish(job->control, progress);
}

struct notes {
    char text[1400];
};

static void add_note(struct notes *notes, const char *note)
{
    hone_append(notes->text, sizeof notes->text, "%s%s", notes->text[0] ? "; " : "", note);
}

static bool is_overridden(const struct hone_tuning *tuning)
{
    struct hone_store *store = tuning->job->daemon->store;
    struct hone_site site = { 0 };
    struct hone_error ignored; /* A result is worth having without this note. */
    cJSON *pin = hone_store_site(store, tuning->problem, &tuning->job->request.pool.device, &site, &ignored) == HONE_OK
                     ? hone_store_pin_at(store, site, &ignored)
                     : NULL;
    cJSON *winner = describe(tuning, &tuning->attempts[tuning->best]);
    cJSON_DeleteItemFromObject(pin, "identity");
    bool overridden = cJSON_IsObject(pin) && !cJSON_Compare(pin, winner, true);
    cJSON_Delete(winner);
    cJSON_Delete(pin);
    return overridden;
}

static struct notes write_notes(const struct hone_tuning *tuning, const struct hone_new_answer *answer)
{
    struct notes notes = { "" };
    size_t wrong = tuning->counts[HONE_TRIAL_WRONG], ran = wrong + tuning->counts[HONE_TRIAL_OK];
    bool against_default = tuning->reference && strcmp(tuning->reference, "default") == 0;
    if (tuning->obstacle[0])
        add_note(&notes, tuning->obstacle);
    else if (tuning->best == HONE_NO_TRIAL)
        add_note(&notes, tuning->listed ? "no config was correct" : "no config is valid for this problem");
    bool had_reference = tuning->has_reference || tuning->measured == 0 || tuning->counts[HONE_TRIAL_OK] > 0;
    if (had_reference && wrong >= 2 && (double)wrong >= SUSPICIOUS_SHARE * (double)(ran - against_default) &&
        !tuning->lineup.lead->builtin) {
        add_note(&notes, "the reference is the suspect");
        hone_append(notes.text, sizeof notes.text, ": %zu of the %zu configs that ran disagree with it", wrong, ran);
    }
    if (tuning->best == HONE_NO_TRIAL)
        return notes;
    if (tuning->lineup.lead->replay)
        add_note(&notes, "the times are replayed from a recording, so nothing was measured or checked");
    else if (tuning->attempts[tuning->best].row.verified == HONE_VERIFIED_NONE)
        add_note(&notes, "nothing was checked, because the operation has no check command");
    if (against_default)
        add_note(&notes, default_ns(tuning) > 0
                             ? "the operation has no reference, so the default config was the reference"
                             : "the operation has no reference and its default config failed, so the first config "
                               "that ran was the reference");
    if (hone_is_noisy(tuning->time))
        add_note(&notes,
                 "the machine was too noisy to tell close configs apart; tune again with --remeasure when it is quiet");
    if (is_overridden(tuning))
        add_note(&notes, "another config is pinned, and is served until `hone unpin`");
    if (answer->trial != tuning->attempts[tuning->best].row.id) {
        add_note(&notes, "the stored answer stays");
        hone_append(notes.text, sizeof notes.text, ", at %s", hone_format_ns(answer->time_ns).text);
    }
    return notes;
}

static cJSON *interval_json(double low, double high)
{
    return high > 0 ? cJSON_CreateDoubleArray((double[]){ low, high }, 2) : NULL;
}

static void add_winner(const struct hone_tuning *tuning, cJSON *result)
{
    const struct hone_attempt *winner = &tuning->attempts[tuning->best];
    struct hone_binding binding;
    struct hone_error ignored;
    cJSON *config = cJSON_Parse(winner->config);
    if (hone_bind(&binding, tuning->entrants[winner->entrant].op, tuning->problem, &tuning->job->request.pool.device,
                  &ignored) == HONE_OK &&
        hone_bind_config(&binding, config, &ignored) == HONE_OK)
        hone_answer_set_config(result, &binding);
    cJSON_Delete(config);
    hone_answer_set_measured(result, hone_verified_names[winner->row.verified], winner->row.time_ns,
                             default_ns(tuning));
}

static cJSON *describe_ranked(const struct hone_tuning *tuning, size_t attempt)
{
    struct hone_error ignored; /* A result is worth having without its details. */
    cJSON *json = describe_timed(tuning, attempt);
    cJSON *row = hone_store_trial_detail(tuning->job->daemon->store, tuning->attempts[attempt].row.id, &ignored);
    hone_json_put_copy(json, "detail", hone_json_get(row, "detail"));
    cJSON_Delete(row);
    return json;
}

cJSON *hone_tuning_result(const struct hone_tuning *tuning, const struct hone_new_answer *answer)
{
    struct notes notes = write_notes(tuning, answer);
    cJSON *result = hone_answer_new(tuning->problem, &tuning->job->request.pool.device, tuning->lineup.flops,
                                    notes.text[0] ? notes.text : NULL);
    hone_json_put(result, "reference", tuning->reference ? cJSON_CreateString(tuning->reference) : NULL);
    cJSON *top = cJSON_AddArrayToObject(result, "top"), *counts = cJSON_AddObjectToObject(result, "counts");
    for (int status = 0; status < HONE_TRIAL_STATUS_COUNT; status++)
        cJSON_AddNumberToObject(counts, hone_trial_status_names[status], (double)tuning->counts[status]);
    if (tuning->best == HONE_NO_TRIAL)
        return result;
    size_t ranked[TOP], count = hone_tuning_rank(tuning, ranked, TOP);
    add_winner(tuning, result);
    hone_json_put(result, "time_interval_ns", interval_json(ceil(tuning->time.low), ceil(tuning->time.high)));
    hone_json_put(result, "gain_interval", interval_json(tuning->gain.low, tuning->gain.high));
    cJSON_AddBoolToObject(result, "noisy", hone_is_noisy(tuning->time));
    cJSON_AddItemToArray(top, describe_ranked(tuning, tuning->best));
    for (size_t i = 0; i < count && cJSON_GetArraySize(top) < TOP; i++)
        if (ranked[i] != tuning->best)
            cJSON_AddItemToArray(top, describe_ranked(tuning, ranked[i]));
    return result;
}

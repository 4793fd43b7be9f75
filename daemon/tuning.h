/* daemon/tuning.h: tuning one problem of a job. tuning.c sets the search up, budget.c runs it, attempt.c keeps the
 * trials, measure.c runs them, crew.c builds and checks ahead in parallel, finals.c names the winner, and outlook.c
 * describes the progress and the result. */
#ifndef HONE_DAEMON_TUNING_H
#define HONE_DAEMON_TUNING_H

#include "daemon/job.h"

#define HONE_MAX_ENTRANTS (HONE_MAX_COMPETITORS + 2)
#define HONE_MAX_BATCH 64
#define HONE_NO_TRIAL SIZE_MAX

/* A config that has been tried for this problem, now or earlier. */
struct hone_attempt {
    size_t entrant;
    char *config; /* as JSON */
    struct hone_trial_row row;
    bool listed; /* among the job's trials; the default and the incumbent may lie outside its space */
};

struct hone_tuning {
    struct hone_job *job;
    const struct hone_problem *problem;
    struct hone_lineup lineup;

    /* The operations that the worker has loaded: the lead, the lineup, and perhaps the incumbent's. */
    struct hone_entrant {
        const struct hone_operation *op;
        int64_t id;
    } entrants[HONE_MAX_ENTRANTS];
    size_t entrant_count;
    const char *reference; /* what results are checked against: host, expected, kernel, default, check or none */
    struct hone_label method;
    cJSON *lead_default;

    struct hone_attempt *attempts;
    size_t attempt_count;
    size_t baseline, incumbent, best;       /* attempts, or HONE_NO_TRIAL; the best is a listed one */
    size_t counts[HONE_TRIAL_STATUS_COUNT]; /* of listed attempts */
    size_t listed, measured;                /* attempts in the job's list, and those of them that cost budget */

    double began, ends; /* by hone_now(); `ends` is 0 without a time budget */
    double abandon_at;  /* when a trial in flight is given up, or 0 */
    double expected_trials;
    struct hone_interval time, gain; /* the winner's, from the finals; zero where they were not measured */
    struct hone_errand *errands;     /* what the crew has checked ahead */
    size_t errand_count;
    bool checked_in_company; /* the last check shared the device */
    bool has_reference, in_finals, concluded;
    bool abandoned;      /* a call was cut short by an order or by the clock, and its trial is not recorded */
    char obstacle[1024]; /* why no config can be tried */
};

/* Tunes `problem` in `seconds`, if the job has a time budget. Gives the job's result and the answer to store; `*result`
 * stays NULL if the job was ordered to stop. Errors are those that end the whole job. */
enum hone_status hone_tune(struct hone_job *job, const struct hone_op_config *entry, const struct hone_problem *problem,
                           double seconds, cJSON **result, struct hone_new_answer *answer, struct hone_error *err);

/* The job's seconds, with the grace that a problem without a correct config gets. Infinite without a time budget. */
double hone_job_allowance(const struct hone_job *job);

/* tuning_setup.c */

void hone_tuning_begin(struct hone_tuning *tuning, struct hone_job *job, const struct hone_problem *problem);
void hone_tuning_end(struct hone_tuning *tuning);

/* Enters the lineup's lead, and settles what results are checked against, which is part of a trial's identity. */
enum hone_status hone_tuning_choose_reference(struct hone_tuning *tuning, struct hone_error *err);

/* Binds {"operation", "config"} to the problem, if the operation as it is now allows that. */
bool hone_tuning_bind(struct hone_tuning *tuning, const struct hone_op_config *entry, const cJSON *record,
                      struct hone_binding *binding);

/* measure.c */

/* Of the best attempt so far, or 0. */
double hone_tuning_best_ns(const struct hone_tuning *tuning);

/* The deadlines for an attempt, which may be NULL. */
struct hone_limits hone_tuning_limits(const struct hone_tuning *tuning, const struct hone_attempt *attempt);

/* Makes sure that the job's current worker runs and holds the problem. */
enum hone_status hone_tuning_load(struct hone_tuning *tuning, struct hone_error *err);

/* Adds the attempt's "operation" and "config" to `object` as a worker takes them, and returns `object`. */
cJSON *hone_attempt_describe(cJSON *object, const struct hone_attempt *attempt);

/* Checks and times an attempt. */
enum hone_status hone_tuning_measure(struct hone_tuning *tuning, const struct hone_attempt *attempt,
                                     struct hone_outcome *outcome, struct hone_error *err);

/* Verifies an attempt's config, in a fresh worker if need be. */
enum hone_status hone_tuning_check(struct hone_tuning *tuning, const struct hone_attempt *attempt,
                                   struct hone_outcome *outcome, struct hone_error *err);

struct hone_rounds {
    unsigned least, most;
    double seconds, cutoff_ns;
    int64_t canary; /* its size, or 0 */
};

/* Times verified attempts, interleaved. A canary's outcome follows theirs. If the worker fails, all the outcomes are
 * that failure. */
enum hone_status hone_tuning_time(struct hone_tuning *tuning, const struct hone_attempt *const *attempts, size_t count,
                                  struct hone_rounds rounds, struct hone_outcome *outcomes, struct hone_error *err);

/* Whether measuring cannot go on. */
bool hone_tuning_halted(const struct hone_tuning *tuning);

/* attempt.c */

/* The position of `op` among the entrants, which it joins if it is new. */
enum hone_status hone_tuning_enter(struct hone_tuning *tuning, const struct hone_operation *op, size_t *entrant,
                                   struct hone_error *err);

/* Takes the trial of a bound config from the store, or else measures it. `*attempt` is HONE_NO_TRIAL if the call was
 * abandoned or there is an obstacle. */
enum hone_status hone_tuning_try(struct hone_tuning *tuning, const struct hone_binding *binding, bool listed,
                                 size_t *attempt, struct hone_error *err);

/* An attempt with no trial yet. The caller frees its `config`. */
enum hone_status hone_attempt_make(struct hone_tuning *tuning, const struct hone_binding *binding,
                                   struct hone_attempt *attempt, struct hone_error *err);

/* Whether the store has a trial that will do for the attempt, which then gets its row. */
enum hone_status hone_tuning_is_known(struct hone_tuning *tuning, struct hone_attempt *attempt, bool *known,
                                      struct hone_error *err);

/* crew.c */

/* How many workers may build at once. 0 where building ahead gains nothing. */
size_t hone_crew_size(const struct hone_tuning *tuning);

/* Builds and checks up to HONE_MAX_BATCH attempts side by side, and keeps the outcomes for hone_tuning_check(). The
 * attempts must live until hone_crew_forget(). Whatever takes a worker down is left to be checked alone. */
enum hone_status hone_crew_check(struct hone_tuning *tuning, const struct hone_attempt *const *attempts, size_t count,
                                 struct hone_error *err);

/* Stops the workers that this problem has no room for, which frees the buffers of an earlier one. */
void hone_crew_trim(struct hone_tuning *tuning);

/* Gives out the kept outcome of an attempt with this config, once, and turns the job to the worker that built it. */
bool hone_crew_take(struct hone_tuning *tuning, const struct hone_attempt *attempt, struct hone_outcome *outcome);
void hone_crew_forget(struct hone_tuning *tuning);

/* finals.c */

/* About how long the finals will take. */
double hone_finals_seconds(const struct hone_tuning *tuning);

/* Measures the fastest attempts again beside the default and the incumbent, sets tuning->best to the job's winner, and
 * gives the answer to store. */
enum hone_status hone_finals_run(struct hone_tuning *tuning, struct hone_new_answer *answer, struct hone_error *err);

/* outlook.c */

/* The fastest listed attempts that are correct, best first. Returns how many. */
size_t hone_tuning_rank(const struct hone_tuning *tuning, size_t *ranked, size_t most);

void hone_tuning_publish(struct hone_tuning *tuning, const char *stage, const struct hone_attempt *running);
cJSON *hone_tuning_result(const struct hone_tuning *tuning, const struct hone_new_answer *answer);

#endif

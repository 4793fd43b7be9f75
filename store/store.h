/* store/store.h: jobs, trials and answers that outlive the daemon; docs/store.md describes the schema.
 *
 * A store may be shared by threads. Every call blocks on disk, and a write is committed when it returns. Reads have a
 * connection of their own, so they never wait for a write. A call that fails changes nothing. JSON that comes back is
 * the caller's to delete. */
#ifndef HONE_STORE_STORE_H
#define HONE_STORE_STORE_H

#include "core/device.h"
#include "core/problem.h"
#include "core/trial.h"

struct hone_store;

/* Opens, creates or upgrades the database. One from a newer version, or of another program, is refused untouched.
 * The whole file is checked before the first write, and again after a statement has met damage: while that fails, so
 * do all writes. */
struct hone_store *hone_store_open(const char *path, struct hone_error *err);
void hone_store_close(struct hone_store *store); /* Accepts NULL. */

/* Opens it for reading alone, whether or not the daemon runs. HONE_NOT_FOUND if no daemon has made it yet; HONE_IO if
 * this process may not read it, or if it has another version. */
struct hone_store *hone_store_open_read_only(const char *path, struct hone_error *err);

/* The same for code that may try to write: each write fails with `reason`, as trouble. */
struct hone_store *hone_store_open_refusing_writes(const char *path, const char *reason, struct hone_error *err);

/* Has `changed` called after each commit that could change an answer, on the thread that made it and before that call
 * returns. It must not block or use the store. Set it before the store is shared. A trial counts as such a commit only
 * if it was wrong, crashed or was withdrawn: the others take effect when their problem is finished.
 *
 * `problem` is 0 if any answer may have changed. Otherwise no other problem's exact answer has. */
void hone_store_on_change(struct hone_store *store, void (*changed)(void *context, int64_t problem), void *context);

/* Between these, this thread's point queries see one state of the store, and other threads' wait. */
enum hone_status hone_store_begin_reading(struct hone_store *store, struct hone_error *err);
void hone_store_end_reading(struct hone_store *store);

/* health.c: trouble is a failure that is not the call's fault, such as a full disk, a lock or damage. The same call may
 * work later. */

/* Has `changed` called with each new trouble, and with NULL when a write has worked again. It must not use the store.
 * Set it before the store is shared. */
void hone_store_on_trouble(struct hone_store *store, void (*changed)(const struct hone_error *trouble));

/* The latest trouble; HONE_OK if there was none, or a write has worked since. */
enum hone_status hone_store_trouble(struct hone_store *store, struct hone_error *trouble);

/* Rises with every trouble. */
uint64_t hone_store_trouble_count(struct hone_store *store);

/* catalog.c: each gives the row's id, adding the row if it is new. */

enum hone_status hone_store_device(struct hone_store *store, const struct hone_device_info *device, int64_t *id,
                                   struct hone_error *err);
enum hone_status hone_store_problem(struct hone_store *store, const struct hone_problem *problem, int64_t *id,
                                    struct hone_error *err);
enum hone_status hone_store_operation(struct hone_store *store, const struct hone_operation *op, int64_t *id,
                                      struct hone_error *err);

/* Keeps the daemon's latest listing of devices, for those who read the store without it. */
enum hone_status hone_store_set_listing(struct hone_store *store, const cJSON *listing, struct hone_error *err);

/* {"listing"}, or JSON null if none has been kept. */
cJSON *hone_store_listing(struct hone_store *store, struct hone_error *err);

/* registrations.c */

/* [{"op", "name", "document"}…] of users' operations, the latest first; of every subkind if `op` is NULL. */
cJSON *hone_store_registered(struct hone_store *store, const char *op, struct hone_error *err);

/* [{"registration", "name"}…] of a subkind's, in the same order. */
cJSON *hone_store_registrations(struct hone_store *store, const char *op, struct hone_error *err);

/* The operation that such a row names, parsed once and shared. On failure, returns NULL. */
struct hone_operation *hone_store_share_operation(struct hone_store *store, const char *op, const cJSON *row,
                                                  struct hone_error *err);

/* Gives up a share, or frees an operation that is not the store's. */
void hone_store_release_operation(struct hone_store *store, struct hone_operation *op);

/* jobs.c */

enum hone_job_state { HONE_QUEUED, HONE_RUNNING, HONE_DONE, HONE_FAILED, HONE_CANCELLED, HONE_JOB_STATE_COUNT };
extern const char *const hone_job_state_names[HONE_JOB_STATE_COUNT];

#define HONE_MAX_QUEUE 100000 /* jobs that are queued or running */

struct hone_new_job {
    const char *op, *device;
    int64_t priority, problems;
    const cJSON *request;
    const struct hone_operation *const *registering;
    size_t registering_count;
};

enum hone_status hone_store_add_job(struct hone_store *store, const struct hone_new_job *job, int64_t *id,
                                    struct hone_error *err);

/* {"job", "priority"} of the unfinished job that is next on an idle device; JSON null if there is none. */
cJSON *hone_store_next_job(struct hone_store *store, const char *device, struct hone_error *err);

/* Moves a job that has not ended to `state`. `message` may be NULL. */
enum hone_status hone_store_set_state(struct hone_store *store, int64_t job, enum hone_job_state state,
                                      const char *message, struct hone_error *err);

/* [{"device"}…] of the jobs that have not ended. */
cJSON *hone_store_busy_devices(struct hone_store *store, struct hone_error *err);

/* Queues the jobs that stand as running on a device that is idle: their daemon died, or the store was in trouble. */
enum hone_status hone_store_requeue(struct hone_store *store, const char *device, struct hone_error *err);

cJSON *hone_store_jobs(struct hone_store *store, struct hone_error *err);       /* [summary…] */
cJSON *hone_store_job_counts(struct hone_store *store, struct hone_error *err); /* {"queued", "running"} */

/* {"job", "state", "message", "seconds", "priority", "problems"}. HONE_NOT_FOUND if there is no such job. */
cJSON *hone_store_job(struct hone_store *store, int64_t job, struct hone_error *err);
cJSON *hone_store_job_request(struct hone_store *store, int64_t job, struct hone_error *err);

/* The number of trials and results that the job lists, which never falls while it is unfinished. */
enum hone_status hone_store_job_progress(struct hone_store *store, int64_t job, int64_t *count, struct hone_error *err);

/* [{"position", "result"}…] of the problems that the job has finished, by position. */
cJSON *hone_store_job_results(struct hone_store *store, int64_t job, struct hone_error *err);

/* trials.c */

/* Where trials belong. With an operation, a config and a method, it makes a trial's identity. */
struct hone_trial_place {
    int64_t job, problem, device;
    double job_seconds; /* that the job has used so far, saved along with whatever is written */
};

struct hone_trial_key {
    int64_t operation;
    const char *config; /* as JSON */
    const char *method; /* how it is checked and timed */
};

/* What the store holds of a trial. */
struct hone_trial_row {
    int64_t id;  /* 0 if there is no such trial */
    int64_t job; /* that measured it */
    enum hone_trial_status status;
    enum hone_verified verified;
    double time_ns;
    double build_deadline, launch_deadline;
};

/* The latest trial with this identity. */
enum hone_status hone_store_find_trial(struct hone_store *store, const struct hone_trial_place *place,
                                       const struct hone_trial_key *key, struct hone_trial_row *row,
                                       struct hone_error *err);

/* Stores a trial, and lists it in the job if `listed`. */
enum hone_status hone_store_add_trial(struct hone_store *store, const struct hone_trial_place *place,
                                      const struct hone_trial_key *key, const struct hone_outcome *outcome, bool listed,
                                      struct hone_trial_row *row, struct hone_error *err);

/* Lists a stored trial in the job, unless it is listed there already. */
enum hone_status hone_store_list_trial(struct hone_store *store, const struct hone_trial_place *place, int64_t trial,
                                       struct hone_error *err);

/* Adds what the finals showed of a trial: more samples, or a failure, which withdraws any answer that rests on it. */
enum hone_status hone_store_add_finals(struct hone_store *store, const struct hone_trial_place *place, int64_t trial,
                                       const struct hone_outcome *outcome, struct hone_error *err);

/* The job's trials as the protocol gives them: all, or one problem's if `problem` is not 0. */
cJSON *hone_store_job_trials(struct hone_store *store, int64_t job, int64_t problem, struct hone_error *err);

/* The next of them. `cursor` starts as {} and is moved on; its "after" is null once none is left. */
cJSON *hone_store_job_trial_page(struct hone_store *store, int64_t job, cJSON *cursor, struct hone_error *err);

/* {"detail"}: what else the back end measured of a trial, or null. */
cJSON *hone_store_trial_detail(struct hone_store *store, int64_t trial, struct hone_error *err);

/* priors.c */

/* [{"problem", "device", "shape", "same_model", "same_tensors", "same_attributes"}…], the latest first: the places of
 * the subkind, other than `place`, that have a correct trial of an operation called one of `names`. */
cJSON *hone_store_prior_sources(struct hone_store *store, const struct hone_trial_place *place, const cJSON *names,
                                struct hone_error *err);

/* [{"operation", "config", "time_ns"}…] of the correct trials at one such place, the fastest first: each operation's
 * `leaders` best, and up to twice as many spread over the rest. */
cJSON *hone_store_prior_trials(struct hone_store *store, int64_t problem, int64_t device, int64_t leaders,
                               struct hone_error *err);

/* answers.c */

struct hone_new_answer {
    int64_t trial; /* 0 if there is no new answer */
    double time_ns, default_time_ns;
    bool withdraw;               /* the stored answer has proved wrong */
    struct hone_reading reading; /* for the history; zero if none was taken */
};

/* Saves the result at a position of the job, together with the problem's answer. */
enum hone_status hone_store_finish_problem(struct hone_store *store, const struct hone_trial_place *place,
                                           int64_t position, const cJSON *result, struct hone_new_answer answer,
                                           struct hone_error *err);

/* {"operation", "identity", "config", "fingerprint", "verified", "time_ns", "default_time_ns", "imported"} for the
 * device's model; JSON null if there is none. */
cJSON *hone_store_answer(struct hone_store *store, const struct hone_problem *problem,
                         const struct hone_device_info *device, struct hone_error *err);

#endif

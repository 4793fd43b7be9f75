/* store/schedule.h: the plans that the daemon runs every night, each known by its file's path. The rules of
 * store/store.h hold. Times are seconds since 1970, and a `start` is seconds after local midnight. */
#ifndef HONE_STORE_SCHEDULE_H
#define HONE_STORE_SCHEDULE_H

#include "store/store.h"

#define HONE_MAX_SCHEDULED 100

struct hone_new_entry {
    const char *plan, *name;
    int64_t start, now;
    /* Of `hone nightly run`. NULL only follows an edit: the plan must be scheduled, and keeps its options and its
     * claim on tonight. Otherwise a new start counts from now, even if the plan has just run. */
    const cJSON *options;
};

/* Adds or updates a plan. HONE_INVALID if another has its name, or there are too many. */
enum hone_status hone_store_schedule_plan(struct hone_store *store, struct hone_new_entry entry,
                                          struct hone_error *err);

/* Removes the plan with this name, and gives {"name", "running"}; or JSON null if there is none. */
cJSON *hone_store_unschedule(struct hone_store *store, const char *name, struct hone_error *err);

/* The entries by name, as docs/service.md describes them. */
cJSON *hone_store_schedule(struct hone_store *store, struct hone_error *err);

/* [{"plan", "name", "options", "start", "served", "next_start"}…]. No start up to `served` is to be run. */
cJSON *hone_store_timetable(struct hone_store *store, struct hone_error *err);

enum hone_status hone_store_set_next_start(struct hone_store *store, const char *plan, int64_t next_start,
                                           struct hone_error *err);
enum hone_status hone_store_set_served(struct hone_store *store, const char *plan, int64_t served,
                                       struct hone_error *err);

/* Marks the plan as running and served, so that nothing can make this night run again. */
enum hone_status hone_store_begin_run(struct hone_store *store, const char *plan, int64_t served,
                                      struct hone_error *err);

struct hone_run_end {
    const char *outcome, *message;
    int64_t exit_status; /* or -1 */
};

enum hone_status hone_store_end_run(struct hone_store *store, const char *plan, struct hone_run_end end,
                                    struct hone_error *err);

/* Marks as interrupted the runs that an earlier daemon did not see end. */
enum hone_status hone_store_abandon_runs(struct hone_store *store, struct hone_error *err);

#endif

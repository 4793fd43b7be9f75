/* store/history_sql.h: steps that the transactions which add to the history share. Private to store/. */
#ifndef HONE_STORE_HISTORY_SQL_H
#define HONE_STORE_HISTORY_SQL_H

#include "store/history.h"
#include "store/sql.h"

struct history_entry {
    int64_t job, problem, device, operation;
    const char *config, *event;
    const char *verdict, *cause, *message; /* or NULL */
    double change;                         /* or 0 */
    struct hone_reading reading;
};

/* history.c */
enum hone_status hone_sql_add_history(struct connection *writer, const struct history_entry *entry,
                                      struct hone_error *err);

/* history_changes.c: brings the history up to date with the problem's answer on a model, after `job` may have changed
 * it. `reading` is of the answer, or NULL. */
enum hone_status hone_sql_note_answer(struct connection *writer, int64_t job, int64_t problem, int64_t model,
                                      const struct hone_reading *reading, struct hone_error *err);

/* The same for the problem, device and job of a place. */
enum hone_status hone_sql_note_place(struct connection *writer, const struct hone_trial_place *place,
                                     const struct hone_reading *reading, struct hone_error *err);

/* trials.c: stores a trial, and lists it in the job. */
enum hone_status hone_sql_add_trial(struct connection *writer, const struct hone_trial_place *place,
                                    const struct hone_trial_key *key, const struct hone_outcome *outcome,
                                    struct hone_error *err);

/* answers.c */
enum hone_status hone_sql_save_result(struct connection *writer, const struct hone_trial_place *place, int64_t position,
                                      const cJSON *result, struct hone_error *err);

#endif

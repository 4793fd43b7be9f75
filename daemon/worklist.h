/* daemon/worklist.h: a running job's problems, handed out to the devices that work on it. Thread-safe. */
#ifndef HONE_DAEMON_WORKLIST_H
#define HONE_DAEMON_WORKLIST_H

#include "daemon/request.h"

/* One problem of one subkind. Its device may read it freely between taking it and giving it up. */
struct hone_task {
    size_t entry, position;   /* in the pool, and among the job's results */
    const cJSON *problem;     /* as the request has it */
    const cJSON *result;      /* from before an interruption, or NULL */
    struct hone_task *repeat; /* the next place where the job lists the same problem, which goes with this one */
    double seconds;           /* of the job's time, set when it is taken */

    struct hone_hash key;
    double effort, ends;
    enum { HONE_TASK_WAITING, HONE_TASK_TAKEN, HONE_TASK_GONE } state;
};

struct hone_worklist;

/* `results` holds, by position, those from before an interruption. It and the request's JSON must outlive the list.
 * `started` is as in struct hone_job. NULL without memory. */
struct hone_worklist *hone_worklist_new(struct hone_request *request, cJSON *const *results, double started);
void hone_worklist_free(struct hone_worklist *list); /* Accepts NULL. */

/* The job's time is divided on the assumption that the devices that have joined will stay. */
void hone_worklist_join(struct hone_worklist *list);
void hone_worklist_leave(struct hone_worklist *list);

/* The first waiting task, or NULL. It must be closed, or handed back for another device to resume. */
struct hone_task *hone_worklist_take(struct hone_worklist *list);
void hone_worklist_close(struct hone_worklist *list, struct hone_task *task);
void hone_worklist_hand_back(struct hone_worklist *list, struct hone_task *task);

/* Whether no earlier task is being worked on. Progress follows that one, so that it does not flit between devices. */
bool hone_worklist_leads(struct hone_worklist *list, const struct hone_task *task);

/* Counts a stored result, once for each position. */
void hone_worklist_count(struct hone_worklist *list, const cJSON *result);
size_t hone_worklist_done(struct hone_worklist *list);

/* Whether every problem so far has a winner, or could be checked. If not, `why` counts the others and names one. */
bool hone_worklist_succeeded(struct hone_worklist *list, struct hone_error *why);

#endif

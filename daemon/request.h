/* daemon/request.h: what a job was asked to do. It is read at submission, and again from the store when the job runs.
 */
#ifndef HONE_DAEMON_REQUEST_H
#define HONE_DAEMON_REQUEST_H

#include "daemon/daemon.h"
#include "daemon/search/search.h"

/* Borrows from the JSON that it was read from. Absent budgets and deadlines are 0. */
struct hone_request {
    struct hone_pool pool;
    const cJSON *problems;
    size_t problem_count;
    struct hone_search_options search;
    struct hone_space_options space;
    const char *kernels; /* or NULL */
    double seconds, timeout, build_timeout;
    double until; /* a Unix time that the job must be able to end by */
    bool remeasure;
    bool retry;      /* the configs that did not build or launch in earlier jobs */
    bool check;      /* the stored answers, in place of a search */
    bool canary;     /* a new winner is timed beside it */
    bool share;      /* no one device was named, so identical ones may help */
    bool transfer;   /* the search may draw on other problems and devices */
    bool verify_all; /* or else only the finalists, which a simulated device allows */
    int64_t priority;
};

/* Reads the params of `submit`, whose types have been checked. Clear the request afterwards, even on failure. */
enum hone_status hone_request_read(struct hone_request *request, const struct hone_daemon *daemon, const cJSON *json,
                                   struct hone_error *err);
void hone_request_clear(struct hone_request *request);

/* Finds what would be wrong with any of the problems, so that a job is refused whole rather than failing at night. */
enum hone_status hone_request_check(struct hone_request *request, struct hone_error *err);

/* Where the result for a problem and subkind goes: problems in input order, and for each the subkinds in theirs. */
size_t hone_request_position(const struct hone_request *request, size_t problem, const struct hone_op_config *entry);

#endif

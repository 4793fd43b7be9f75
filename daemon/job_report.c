/* A job's stored results, and the report made of them. */
#include "answers/answer.h"
#include "daemon/job.h"

#include <stdlib.h>

cJSON **hone_job_results(const struct hone_daemon *daemon, int64_t id, size_t total, cJSON **rows,
                         struct hone_error *err)
{
    const cJSON *row;
    *rows = hone_store_job_results(daemon->store, id, err);
    cJSON **results = *rows ? calloc(total, sizeof(cJSON *)) : NULL;
    if (*rows && !results)
        hone_error_set(err, HONE_NOMEM, "out of memory");
    cJSON_ArrayForEach (row, *rows) {
        size_t position = (size_t)hone_json_number(row, "position", 0);
        if (results && position < total)
            results[position] = hone_json_get(row, "result");
    }
    return results;
}

/* Gives each problem that the job did not get to an answer with no config. */
static void fill_gaps(const struct hone_daemon *daemon, int64_t id, cJSON **results, size_t total, cJSON *keeper)
{
    struct hone_request request = { 0 };
    struct hone_error ignored;
    const cJSON *item;
    size_t index = 0;
    cJSON *json = hone_store_job_request(daemon->store, id, &ignored);
    bool readable = json && hone_request_read(&request, daemon, json, &ignored) == HONE_OK;
    cJSON_ArrayForEach (item, (readable ? request.problems : NULL)) {
        for (size_t e = 0; e < request.pool.count; e++) {
            struct hone_problem problem;
            size_t position = hone_request_position(&request, index, &request.pool.entries[e]);
            if (position >= total || results[position] ||
                hone_pool_read(&request.pool, &request.pool.entries[e], item, &problem, &ignored) != HONE_OK)
                continue;
            results[position] = hone_answer_new(&problem, &request.pool.device, 0,
                                                request.check ? "the job ended before this was checked"
                                                              : "the job ended before this was tuned");
            cJSON_AddItemToArray(keeper, results[position]);
        }
        index++;
    }
    hone_request_clear(&request);
    cJSON_Delete(json);
}

cJSON *hone_job_report(const struct hone_daemon *daemon, int64_t id, struct hone_error *err)
{
    cJSON *rows = NULL, *report = NULL;
    cJSON *summary = hone_store_job(daemon->store, id, err);
    size_t total = (size_t)hone_json_number(summary, "problems", 1);
    cJSON **results = summary ? hone_job_results(daemon, id, total, &rows, err) : NULL;
    if (results) {
        if ((size_t)cJSON_GetArraySize(rows) < total)
            fill_gaps(daemon, id, results, total, rows);
        report = cJSON_CreateObject();
        hone_json_put_copy(report, "job", hone_json_get(summary, "job"));
        hone_json_put_copy(report, "state", hone_json_get(summary, "state"));
        cJSON *list = cJSON_AddArrayToObject(report, "results");
        for (size_t i = 0; list && i < total; i++)
            cJSON_AddItemToArray(list, cJSON_Duplicate(results[i], true));
        hone_json_put_copy(report, "message", hone_json_get(summary, "message"));
    }
    free(results);
    cJSON_Delete(rows);
    cJSON_Delete(summary);
    return report;
}

/* What the benchmark asks of the daemon. It never leaves one behind to share the cores. */
#include "client/launch.h"
#include "tools/bench/footprint.h"
#include "tools/bench/rows.h"

#include <stdio.h>

/* Deletes `params`. On failure, returns NULL. */
static cJSON *ask(struct hone_remote *remote, const char *method, cJSON *params, struct hone_error *err)
{
    cJSON *result = NULL;
    hone_remote_call(remote, method, params, &result, err);
    cJSON_Delete(params);
    return result;
}

static pid_t pid_from(struct hone_remote *remote, const char *method)
{
    struct hone_error ignored;
    cJSON *result = remote->open ? ask(remote, method, NULL, &ignored) : NULL;
    pid_t pid = (pid_t)hone_json_number(result, "pid", 0);
    cJSON_Delete(result);
    return pid;
}

static void stop(struct hone_remote *remote)
{
    struct hone_error ignored;
    pid_t pid = pid_from(remote, "stop");
    hone_remote_close(remote);
    if (pid)
        hone_remote_await_exit(pid, &ignored);
}

enum hone_status find_device(const char *wanted, struct hone_label *id, struct hone_error *err)
{
    struct hone_remote remote = { 0 };
    HONE_TRY(hone_remote_open_or_launch(&remote, err));
    cJSON *devices = ask(&remote, "devices", NULL, err);
    snprintf(id->text, sizeof id->text, "%s", wanted ? wanted : hone_json_text(devices, "default", "opencl:0"));
    enum hone_status status = devices ? HONE_OK : hone_failure(err);
    cJSON_Delete(devices);
    stop(&remote);
    return status;
}

static cJSON *request(const struct bench *bench, const struct job *job, const cJSON *start)
{
    cJSON *params = start ? cJSON_Duplicate(start, true) : cJSON_CreateObject();
    cJSON_DeleteItemFromObject(params, "weight");
    cJSON_AddStringToObject(params, "op", job->op);
    cJSON_AddStringToObject(params, "device", bench->rig.device.id);
    return params;
}

static enum hone_status run_job(struct hone_remote *remote, const struct bench *bench, const struct job *job,
                                struct hone_error *err)
{
    cJSON *params = request(bench, job, NULL);
    hone_json_put_copy(params, "problems", job->problems);
    cJSON_AddNumberToObject(params, "time", job->seconds);
    printf("Tuning for %.0f s\n", job->seconds);
    cJSON *submitted = ask(remote, "submit", params, err);
    cJSON *report = submitted ? ask(remote, "watch", submitted, err) : NULL;
    if (!report)
        return hone_failure(err);
    bool done = hone_json_is(report, "state", "done");
    if (!done)
        hone_error_set(err, HONE_DEVICE, "the job failed: %s", hone_json_text(report, "message", ""));
    cJSON_Delete(report);
    if (!done)
        return HONE_DEVICE;
    return job->footprint ? print_footprint(pid_from(remote, "status"), err) : HONE_OK;
}

static enum hone_status tune_with(struct hone_remote *remote, const struct bench *bench, const struct job *job,
                                  cJSON *answers, struct hone_error *err)
{
    const cJSON *problem;
    HONE_TRY(hone_remote_open_or_launch(remote, err));
    if (job->seconds > 0)
        HONE_TRY(run_job(remote, bench, job, err));
    cJSON_ArrayForEach (problem, job->problems) {
        cJSON *params = request(bench, job, problem);
        cJSON_AddTrueToObject(params, "plan");
        cJSON *answer = ask(remote, "best", params, err);
        if (!answer)
            return hone_failure(err);
        cJSON_AddItemToArray(answers, answer);
        printf("- %s: %s %s (%s)\n", hone_json_pairs(hone_json_get(answer, "shape")).text,
               hone_json_text(answer, "operation", ""), hone_json_pairs(hone_json_get(answer, "config")).text,
               hone_json_text(answer, "match", ""));
    }
    return HONE_OK;
}

enum hone_status tune(const struct bench *bench, struct job job, cJSON *answers, struct hone_error *err)
{
    struct hone_remote remote = { 0 };
    enum hone_status status = job.problems->child ? tune_with(&remote, bench, &job, answers, err) : HONE_OK;
    stop(&remote);
    cJSON_Delete(job.problems);
    return status;
}

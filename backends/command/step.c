#include "backends/command/step.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* A check may compute a slow reference, so it gets the longer deadline. */
static const struct {
    enum hone_phase phase;
    enum hone_trial_status failure;
} meanings[HONE_STEP_COUNT] = {
    [HONE_STEP_BUILD] = { HONE_PHASE_BUILD, HONE_TRIAL_COMPILE },
    [HONE_STEP_RUN] = { HONE_PHASE_LAUNCH, HONE_TRIAL_LAUNCH },
    [HONE_STEP_CHECK] = { HONE_PHASE_BUILD, HONE_TRIAL_WRONG },
};

static enum hone_status write_order(const struct hone_step_site *site, enum hone_step step, cJSON *order,
                                    struct hone_error *err)
{
    cJSON *argv = cJSON_AddArrayToObject(order, "argv"), *env = cJSON_AddObjectToObject(order, "env");
    cJSON_AddStringToObject(order, "folder", site->folder);
    cJSON_AddStringToObject(order, "prefix", site->config->op->command->time_prefix);
    cJSON_AddStringToObject(env, "PWD", site->folder);
    cJSON_AddStringToObject(env, "TMPDIR", site->folder); /* A compiler that is killed leaves its files there. */
    return hone_command_resolve(site->config, step, argv, env, err);
}

static bool ended_well(enum hone_step step, const char *program, const struct hone_child_report *report,
                       struct hone_outcome *outcome)
{
    const char *name = hone_step_names[step];
    if (report->error)
        return hone_outcome_fail(outcome, meanings[step].failure, "%s: cannot start '%.200s': %s", name, program,
                                 strerror(report->error));
    if (WIFSIGNALED(report->status))
        return hone_outcome_fail(outcome, HONE_TRIAL_CRASH, "%s: '%.200s' crashed: %s", name, program,
                                 strsignal(WTERMSIG(report->status)));
    if (WEXITSTATUS(report->status) != 0)
        return hone_outcome_fail(outcome, meanings[step].failure, "%s: '%.200s' exited with status %d", name, program,
                                 WEXITSTATUS(report->status));
    return true;
}

static bool read_time(const struct hone_command *command, const struct hone_child_report *report, double *ns,
                      struct hone_outcome *outcome)
{
    const struct hone_output *output = &report->output;
    *ns = report->wall_ns;
    if (!output->has_time && command->must_print_time)
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "run: no line starts with '%s'", command->time_prefix);
    if (output->has_time && !hone_command_read_time(command, output->time, ns))
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH,
                                 "run: cannot read the time in '%s%s'; print a number and then ns, us, ms or s",
                                 command->time_prefix, output->time);
    if (!(*ns > 0 && isfinite(*ns)))
        return hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "run: the time in '%s%s' is not positive and finite",
                                 command->time_prefix, output->time);
    return true;
}

static bool carry_out(const struct hone_step_site *site, enum hone_step step, const cJSON *order, double *ns,
                      struct hone_outcome *outcome)
{
    const char *program = cJSON_GetStringValue(cJSON_GetArrayItem(hone_json_get(order, "argv"), 0));
    struct hone_child_report report;
    hone_worker_enter(site->worker, meanings[step].phase);
    if (step == HONE_STEP_CHECK) /* The daemon would call its timeout a build's, and quotes this. */
        fputs("(the check command started, under the deadline of a build)\n", stderr);
    if (!hone_keeper_run(site->keeper, order, &report)) {
        site->worker->spent = true;
        return hone_outcome_fail(outcome, HONE_TRIAL_CRASH, "%s: the process that started '%.200s' was killed",
                                 hone_step_names[step], program);
    }
    if (ended_well(step, program, &report, outcome) &&
        (step != HONE_STEP_RUN || read_time(site->config->op->command, &report, ns, outcome)))
        return true;

    size_t length = report.output.length;
    while (length > 0 && report.output.tail[length - 1] == '\n')
        length--;
    if (length > 0)
        hone_append(outcome->message, sizeof outcome->message, "\n%.*s", (int)length, report.output.tail);
    return false;
}

bool hone_step_take(const struct hone_step_site *site, enum hone_step step, double *ns, struct hone_outcome *outcome)
{
    struct hone_error err;
    if (!hone_command_has(site->config->op->command, step))
        return true;
    cJSON *order = cJSON_CreateObject();
    bool passed = write_order(site, step, order, &err) == HONE_OK
                      ? carry_out(site, step, order, ns, outcome)
                      : hone_outcome_fail(outcome, meanings[step].failure, "%s", err.message);
    cJSON_Delete(order);
    return passed;
}

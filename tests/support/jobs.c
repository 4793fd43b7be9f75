#include "tests/support/jobs.h"

#include "client/launch.h"

#include <signal.h>

static const char source[] = "#if VARIANT < 0\n"
                             "#error \"negative \033[31mvariant\"\n"
                             "#endif\n"
                             "__kernel void twice(__global float *out, __global const float *src)\n"
                             "{\n"
                             "    out[get_global_id(0)] = src[get_global_id(0)] * (VARIANT > 0 ? 2 : 3);\n"
                             "}\n";

static const char operation[] =
    "{'kind': 'twice', 'source': 'twice.cl', 'shape': ['n'], 'flops': 'n',"
    " 'params': {'VARIANT': {'range': [1, 50000]}}, 'default': {'VARIANT': 1},"
    " 'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
    "          {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read', 'fill': 'random'}],"
    " 'launches': [{'kernel': 'twice', 'global': ['n'], 'local': [1]}]}";

int job_setup(void **state)
{
    if (home_setup(state) != 0)
        return -1;
    write_file("twice.cl", source);
    write_file("twice.json", quoted(operation));
    return 0;
}

long long submit(const char *arguments)
{
    return integer_at(hone_json("submit %s", arguments), "job");
}

const char *job_state(long long job)
{
    const cJSON *summary, *jobs = json_at(hone_json("jobs"), "jobs");
    cJSON_ArrayForEach (summary, jobs)
        if (integer_at(summary, "job") == job)
            return text_at(summary, "state");
    give_up("no job %lld in %s", job, print_json(jobs));
}

const cJSON *job_trials(long long job)
{
    cJSON *trials = keep_json(cJSON_CreateArray());
    char *rest = format("%s", expect_hone(0, "trials %lld --json", job)->out);
    for (const char *line; (line = strsep(&rest, "\n")) && line[0];)
        cJSON_AddItemToArray(trials, cJSON_Duplicate(parse_json(line), true));
    return trials;
}

void await_trial(long long job)
{
    wait_until(job_trials(job)->child);
    assert_string_equal(job_state(job), "running");
}

pid_t daemon_pid(void)
{
    return (pid_t)integer_at(hone_json("status"), "pid");
}

void kill_daemon(void)
{
    pid_t daemon = daemon_pid();
    assert_int_equal(kill(daemon, SIGKILL), 0);
    assert_int_equal(hone_remote_await_exit(daemon, &(struct hone_error){ 0 }), HONE_OK);
}

#include "tests/support/kernels.h"

void write_operation(const char *source, const char *members)
{
    write_file("mine.cl", source);
    write_file("mine.json", quoted(format("{'kind': 'mine', 'source': 'mine.cl', 'shape': ['n'], %s}", members)));
}

const cJSON *tune_mine(int status, const char *arguments)
{
    return parse_json(expect_hone(status, "tune mine.json --strategy exhaustive --json %s", arguments)->out);
}

const cJSON *trials_of(const cJSON *report)
{
    return job_trials(integer_at(report, "job"));
}

const cJSON *trial_with(const cJSON *trials, const char *setting)
{
    const cJSON *trial;
    cJSON_ArrayForEach (trial, trials)
        if (strstr(format(" %s ", hone_json_pairs(json_at(trial, "config")).text), format(" %s ", setting)))
            return trial;
    give_up("no trial has %s in %s", setting, print_json(trials));
}

void expect_trial(const cJSON *trials, const char *setting, const char *status, const char *text)
{
    const cJSON *trial = trial_with(trials, setting);
    if (strcmp(text_at(trial, "status"), status) != 0 || !strstr(hone_json_text(trial, "message", ""), text))
        give_up("expected the status %s and \"%s\" in %s", status, text, print_json(trial));
}

int count_status(const cJSON *trials, const char *status)
{
    const cJSON *trial;
    int count = 0;
    cJSON_ArrayForEach (trial, trials)
        count += strcmp(text_at(trial, "status"), status) == 0;
    return count;
}

int count_measured(const cJSON *trials)
{
    const cJSON *trial;
    int count = 0;
    cJSON_ArrayForEach (trial, trials)
        count += cJSON_IsFalse(json_at(trial, "reused"));
    return count;
}

/* A check's result, as the protocol gives it. */
#include "answers/answer.h"
#include "daemon/nightly/check.h"

#include <math.h>
#include <string.h>

struct sentence {
    char text[4608];
};

static struct hone_label describe_change(double factor)
{
    struct hone_label label = { "" };
    hone_append(label.text, sizeof label.text, "%.0f%% %s", 100 * (fmax(factor, 1 / factor) - 1),
                factor > 1 ? "slower" : "faster");
    return label;
}

static void add_clause(struct sentence *sentence, const char *subject, double factor, const char *rest)
{
    hone_append(sentence->text, sizeof sentence->text, "%s%s%s%s", sentence->text[0] ? "; " : "", subject,
                describe_change(factor).text, rest);
}

/* A slowdown is news once. It is then remembered until it has been made good. */
static void recall_slowdown(const struct hone_checkup *checkup, double least, struct sentence *sentence)
{
    const cJSON *row;
    const char *since = "";
    double factor = 1;
    size_t i = 0;
    cJSON_ArrayForEach (row, checkup->readings) {
        enum hone_verdict verdict = checkup->past[i++].verdict;
        if (verdict != HONE_SLOWER && verdict != HONE_FASTER)
            continue;
        since = factor > 1 ? since : hone_json_text(row, "at", "");
        factor *= hone_json_number(row, "change", 1);
        factor = factor < 1 + least / 2 ? 1 : factor;
    }
    if (factor < 1 + least)
        return;
    add_clause(sentence, "still ", factor, " than before ");
    hone_append(sentence->text, sizeof sentence->text, "%.10s", since);
}

static void describe_timing(const struct hone_checkup *checkup, struct sentence *sentence)
{
    const struct hone_judgement *judgement = &checkup->judgement;
    double least = hone_least_change(&checkup->tuning.job->request.pool.device);
    if (judgement->verdict == HONE_SLOWER || judgement->verdict == HONE_FASTER) {
        add_clause(sentence, "", judgement->change, judgement->crept ? ", little by little: " : ": ");
        hone_append(sentence->text, sizeof sentence->text, "%s, from %s",
                    hone_format_ns(checkup->now.reading.time.median).text, hone_format_ns(judgement->baseline_ns).text);
    } else if (judgement->verdict == HONE_NOISY) {
        add_clause(sentence, "too noisy to tell; it seems ", judgement->change, "");
    } else {
        recall_slowdown(checkup, least, sentence);
    }
    if (judgement->canary_change > 0 && fabs(log(judgement->canary_change)) > 2 * log1p(least))
        add_clause(sentence, "the canary is ", judgement->canary_change, "");
}

static struct sentence describe(const struct hone_checkup *checkup)
{
    static const char *const failures[HONE_TRIAL_STATUS_COUNT] = {
        [HONE_TRIAL_WRONG] = "its results are wrong",
        [HONE_TRIAL_COMPILE] = "it no longer builds",
        [HONE_TRIAL_LAUNCH] = "it no longer launches",
        [HONE_TRIAL_CRASH] = "it crashes",
        [HONE_TRIAL_TIMEOUT] = "it hangs",
    };
    const struct hone_outcome *outcome = &checkup->outcome;
    struct sentence sentence = { "" };
    if (checkup->judgement.verdict == HONE_UNCHECKED)
        hone_append(sentence.text, sizeof sentence.text, "%s",
                    checkup->tuning.obstacle[0] ? checkup->tuning.obstacle : checkup->excuse);
    else if (outcome->status != HONE_TRIAL_OK)
        hone_append(sentence.text, sizeof sentence.text, "%s: %s", failures[outcome->status], outcome->message);
    else
        describe_timing(checkup, &sentence);
    return sentence;
}

static cJSON *factor_json(double factor)
{
    return factor > 0 ? cJSON_CreateNumber(round(factor * 1e4) / 1e4) : NULL;
}

static bool is_withdrawn(const struct hone_checkup *checkup)
{
    return checkup->withdraws && hone_json_same_candidate(checkup->subject, checkup->tuned);
}

static cJSON *finding_json(const struct hone_checkup *checkup, const char *message)
{
    const struct hone_judgement *judgement = &checkup->judgement;
    enum hone_verdict verdict = judgement->verdict;
    bool is_news =
        verdict == HONE_SLOWER || verdict == HONE_FASTER || verdict == HONE_WRONG || verdict == HONE_CRASHING;
    const char *status = verdict != HONE_UNCHECKED     ? hone_trial_status_names[checkup->outcome.status]
                         : checkup->tuning.obstacle[0] ? "blocked"
                                                       : NULL;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "verdict", hone_verdict_names[verdict]);
    hone_json_put(json, "cause", is_news ? cJSON_CreateString(hone_cause_names[judgement->cause]) : NULL);
    hone_json_put(json, "change", factor_json(judgement->change));
    hone_json_put(json, "baseline_ns", hone_json_ns(judgement->baseline_ns));
    hone_json_put(json, "canary_ns", hone_json_ns(checkup->now.reading.canary_ns));
    hone_json_put(json, "canary_change", factor_json(judgement->canary_change));
    hone_json_put(json, "status", status ? cJSON_CreateString(status) : NULL);
    cJSON_AddBoolToObject(json, "withdrawn", is_withdrawn(checkup));
    hone_json_put(json, "message", message ? cJSON_CreateString(message) : NULL);
    return json;
}

static void add_subject(const struct hone_checkup *checkup, cJSON *result)
{
    const cJSON *subject = checkup->subject;
    struct hone_interval time = checkup->now.reading.time;
    bool imported = hone_json_flag(subject, "imported");
    bool stale = !hone_is_of_operation(checkup->binding.op, subject) ||
                 hone_has_other_driver(&checkup->tuning.job->request.pool.device, subject);
    hone_answer_set_config(result, &checkup->binding);
    hone_json_put(result, "pinned", cJSON_CreateBool(subject == checkup->pin));
    hone_json_put(result, "imported", cJSON_CreateBool(imported));
    hone_json_put(result, "stale", cJSON_CreateBool(stale));
    if (checkup->judgement.verdict == HONE_UNCHECKED || checkup->outcome.status != HONE_TRIAL_OK)
        return;
    hone_answer_set_measured(result, hone_verified_names[checkup->outcome.verified], time.median, 0);
    hone_json_put(result, "time_interval_ns",
                  cJSON_CreateDoubleArray((double[]){ ceil(time.low), ceil(time.high) }, 2));
}

cJSON *hone_checkup_result(const struct hone_checkup *checkup)
{
    const struct hone_tuning *tuning = &checkup->tuning;
    struct sentence sentence = describe(checkup);
    const char *message = sentence.text[0] ? sentence.text : NULL;
    cJSON *result = hone_answer_new(tuning->problem, &tuning->job->request.pool.device, tuning->lineup.flops, message);
    if (checkup->subject)
        add_subject(checkup, result);
    hone_json_put(result, "check", finding_json(checkup, message));
    return result;
}

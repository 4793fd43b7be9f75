/* What a lane's jobs have found, and its totals. */
#include "tools/nightly/lane.h"
#include "tools/output.h"

#include <math.h>
#include <string.h>

static const struct news {
    const char *verdict, *kind;
    bool regression;
} news[] = { { "wrong", "wrong", true },
             { "crashing", "crash", true },
             { "slower", "slower", true },
             { "faster", "faster", false } };

static const char *const quiet_verdicts[] = { "first", "steady", "noisy" };

static cJSON *describe(const struct night_lane *lane, const struct night_item *item, cJSON *list)
{
    static const char *const members[] = { "op", "problem", "shape", "tensors", "attributes" };
    cJSON *entry = hone_json_push_object(list);
    cJSON_AddStringToObject(entry, "suite", item->group->suite);
    cJSON_AddStringToObject(entry, "device", lane->device);
    cJSON_AddBoolToObject(entry, "simulated", lane->simulated);
    hone_json_put_members(entry, item->row, members, HONE_COUNT(members));
    return entry;
}

/* `now` has the operation, config and time that the finding is about. */
static cJSON *add_finding(struct night_lane *lane, const struct night_item *item, const char *kind, bool regression,
                          const cJSON *now, const char *message)
{
    static const char *const members[] = { "operation", "config", "time_ns" };
    cJSON *finding = describe(lane, item, hone_json_get(lane->outcome, "findings"));
    cJSON_AddStringToObject(finding, "kind", kind);
    cJSON_AddBoolToObject(finding, "regression", regression);
    hone_json_put_members(finding, now, members, HONE_COUNT(members));
    hone_json_put_copy(finding, "before", hone_json_get(item->before, "answer"));
    cJSON_AddNullToObject(finding, "cause");
    cJSON_AddStringToObject(finding, "message", message);
    return finding;
}

void night_fail_item(struct night_lane *lane, struct night_item *item, const char *message)
{
    add_finding(lane, item, "failed", false, NULL, message);
    item->troubled = item->spent = true;
}

void night_fail_group(struct night_lane *lane, struct night_group *group, const char *message)
{
    cli_outcome_fail(lane->outcome, group->suite, lane->device, message);
    group->failed = true;
}

static void keep_row(struct night_item *item)
{
    if (!item->before)
        item->before = cJSON_Duplicate(item->row, true);
}

static void report_news(struct night_lane *lane, struct night_item *item, const struct news *what, const cJSON *result)
{
    const cJSON *check = hone_json_get(result, "check");
    char message[2048] = "";
    if (hone_json_flag(check, "withdrawn"))
        hone_append(message, sizeof message, "the answer has been withdrawn: ");
    hone_append(message, sizeof message, "%s", hone_json_text(check, "message", what->verdict));
    hone_mend_utf8(message);
    keep_row(item);
    cJSON *finding = add_finding(lane, item, what->kind, what->regression, result, message);
    hone_json_put_copy(finding, "cause", hone_json_get(check, "cause"));
    hone_json_put_copy(finding, "change", hone_json_get(check, "change"));
    if (hone_json_get(check, "baseline_ns") && hone_json_get(finding, "before"))
        hone_json_put_copy(hone_json_get(finding, "before"), "time_ns", hone_json_get(check, "baseline_ns"));
    item->troubled |= what->regression;
    item->slower = strcmp(what->kind, "slower") == 0;
}

/* A pin that fails its check is a regression on that night, and a failure on each later one. */
static void absorb_pin(struct night_lane *lane, struct night_item *item, const cJSON *result)
{
    static const char *const failures[] = { "wrong", "crash", "compile", "launch" };
    const char *status = hone_json_text(hone_json_get(result, "check"), "status", "");
    if (!hone_json_flag(item->row, "pinned") || !hone_json_get(result, "check") || item->pin_is_void)
        return;
    item->pin_is_void =
        !hone_json_flag(result, "pinned") || hone_name_index(status, failures, HONE_COUNT(failures)) >= 0;
    if (hone_json_flag(result, "pinned"))
        return;
    add_finding(lane, item, "failed", false, NULL,
                "its pin is not served, since the config has failed or no longer applies; unpin it or pin another");
    item->troubled = true;
}

static bool absorb_check(struct night_lane *lane, struct night_item *item, const cJSON *result)
{
    const cJSON *check = hone_json_get(result, "check");
    const char *verdict = hone_json_text(check, "verdict", "");
    int quiet = hone_name_index(verdict, quiet_verdicts, HONE_COUNT(quiet_verdicts));
    item->checked = quiet >= 0;
    item->verdict = quiet >= 0 ? quiet_verdicts[quiet] : NULL;
    for (size_t i = 0; i < HONE_COUNT(news); i++) {
        if (strcmp(verdict, news[i].verdict) == 0) {
            report_news(lane, item, &news[i], result);
            item->checked = true;
        }
    }
    if (hone_json_is(check, "status", "blocked")) {
        night_fail_item(lane, item, hone_json_text(check, "message", "it cannot be run"));
        return true;
    }
    absorb_pin(lane, item, result);
    return item->checked;
}

static bool absorb_tuning(struct night_lane *lane, struct night_item *item, const cJSON *result, bool cut_short)
{
    const cJSON *count;
    double tried = 0;
    cJSON_ArrayForEach (count, hone_json_get(result, "counts"))
        tried += count->valuedouble;
    if (!hone_json_get(result, "counts") || (tried == 0 && cut_short))
        return false;
    keep_row(item);
    item->tuned = true;
    if (!hone_json_get(result, "config"))
        night_fail_item(lane, item, hone_json_text(result, "message", "no config was correct"));
    return true;
}

void night_absorb(struct night_lane *lane, const struct night_batch *batch, const cJSON *report, bool cut_short)
{
    const cJSON *result = cJSON_GetArrayItem(hone_json_get(report, "results"), 0);
    bool checking = batch->phase == NIGHT_CHECK, broke_off = false;
    for (size_t i = 0; i < batch->count; i++, result = result ? result->next : NULL) {
        struct night_item *item = lane->chosen[i];
        bool done = checking ? absorb_check(lane, item, result) : absorb_tuning(lane, item, result, cut_short && i > 0);
        item->phases_done |= (unsigned)done << batch->phase;
        item->passed_over = !done;
        item->deeper_turns += done && batch->phase == NIGHT_DEEPEN;
        item->check_is_settled |= checking && (done || !cut_short);
        item->spent |= !checking && !done && !cut_short;
        broke_off |= !hone_json_get(result, checking ? "check" : "counts");
    }
    if (broke_off && hone_json_is(report, "state", "failed"))
        night_fail_group(lane, batch->group, hone_json_text(report, "message", "its job failed"));
}

static bool is_about(const struct night_item *item, const cJSON *event)
{
    static const char *const members[] = { "op", "shape", "tensors", "attributes" };
    for (size_t i = 0; i < HONE_COUNT(members); i++)
        if (!hone_json_same(item->row, event, members[i]))
            return false;
    return true;
}

void night_absorb_history(struct night_lane *lane, const struct night_batch *batch, const cJSON *history)
{
    const cJSON *event;
    cJSON_ArrayForEach (event, history) {
        for (size_t i = 0; i < batch->count && hone_json_is(event, "event", "withdrawn"); i++) {
            const char *failure = hone_json_text(event, "message", "it failed"); /* which begins with its status */
            char message[2048] = "";
            if (!is_about(lane->chosen[i], event))
                continue;
            hone_append(message, sizeof message, "the answer has been withdrawn: %s", failure);
            hone_mend_utf8(message);
            const char *kind = strncmp(failure, "wrong", strlen("wrong")) == 0 ? "wrong" : "crash";
            cJSON *finding = add_finding(lane, lane->chosen[i], kind, true, event, message);
            hone_json_put_copy(finding, "cause", hone_json_get(event, "cause"));
            lane->chosen[i]->troubled = true;
        }
    }
}

static void note_change(struct night_lane *lane, const struct night_item *item)
{
    const cJSON *old = hone_json_get(item->before, "answer"), *new = hone_json_get(item->row, "answer");
    char message[2048] = "";
    if (!item->tuned || !old || !new || hone_json_same_candidate(old, new))
        return;
    hone_append(message, sizeof message, "%s at %s takes the place of %s", cli_format_candidate(new).text,
                cli_format_time(hone_json_number(new, "time_ns", 0)).text, cli_format_candidate(old).text);
    const char *cause = hone_json_text(item->before, "stale", item->troubled ? "unknown" : "search");
    hone_json_put(add_finding(lane, item, "changed", false, new, message), "cause", cJSON_CreateString(cause));
}

static void note_passed(struct night_lane *lane, const struct night_item *item)
{
    cJSON *entry = describe(lane, item, hone_json_get(lane->outcome, "passed"));
    if (item->verdict && strcmp(item->verdict, "noisy") == 0)
        cJSON_AddStringToObject(entry, "skipped", "the machine was too noisy to judge it");
    else if (!item->checked && !item->tuned)
        cJSON_AddStringToObject(entry, "skipped",
                                item->check_is_settled ? "it could not be checked" : "the night did not get to it");
}

static void add_up(cJSON *totals, const char *key, double amount)
{
    hone_json_put(totals, key, cJSON_CreateNumber(hone_json_number(totals, key, 0) + amount));
}

static void tally_group(struct night_lane *lane, const struct night_group *group)
{
    cJSON *totals = hone_json_push_object(hone_json_get(lane->outcome, "suites"));
    double problems = 0, checked = 0, tuned = 0;
    for (size_t i = 0; i < lane->count; i++) {
        const struct night_item *item = &lane->items[i];
        problems += item->group == group;
        checked += item->group == group && item->checked;
        tuned += item->group == group && item->tuned;
    }
    cJSON_AddStringToObject(totals, "suite", group->suite);
    cJSON_AddStringToObject(totals, "device", lane->device);
    add_up(totals, "problems", problems);
    add_up(totals, "checked", checked);
    add_up(totals, "tuned", tuned);
    add_up(totals, "trials", group->trials);
    add_up(totals, "seconds", group->seconds);
    if (problems == 0)
        cJSON_Delete(cJSON_DetachItemViaPointer(hone_json_get(lane->outcome, "suites"), totals));
}

void night_tally(struct night_lane *lane)
{
    for (size_t i = 0; i < lane->count; i++) {
        note_change(lane, &lane->items[i]);
        if (!lane->items[i].troubled)
            note_passed(lane, &lane->items[i]);
    }
    for (const struct night_group *group = lane->groups; group; group = group->next)
        tally_group(lane, group);
    for (enum night_phase phase = 0; phase < NIGHT_NOTHING; phase++) {
        cJSON *totals = hone_json_get(hone_json_get(lane->outcome, "phases"), night_phases[phase].key);
        double done = 0, left = 0;
        for (size_t i = 0; i < lane->count; i++) {
            done += lane->items[i].phases_done >> phase & 1;
            left += night_is_due(&lane->items[i], phase);
        }
        add_up(totals, "problems", done);
        add_up(totals, "left", left);
        add_up(totals, "trials", lane->trials[phase]);
        add_up(totals, "seconds", lane->seconds[phase]);
    }
}

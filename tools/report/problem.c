#include "tools/report/problem.h"

#include "tools/bound.h"
#include "tools/report/findings.h"
#include "tools/report/history.h"
#include "tools/report/search.h"

#include <string.h>

#define ID_DIGITS 12

/* Each is JSON null where the store has none. */
struct sources {
    cJSON *answer, *pin, *last_result, *last_winner, *history;
    bool answer_stands; /* The answer as it is now is the one to show, and not what a job found. */
};

static enum hone_status read_sources(const struct hone_review *review, const struct hone_review_site *site,
                                     struct sources *sources, struct hone_error *err)
{
    bool outdated = false;
    if (review->night)
        HONE_TRY(hone_review_outdated(review, site->site, &outdated, err));
    sources->answer_stands = !outdated && !(review->job && site->last_result);
    bool read =
        (sources->answer = hone_review_answer(review, site->site, err)) &&
        (sources->pin = hone_store_pin_at(review->store, site->site, err)) &&
        (sources->last_result = hone_review_result(review, site->last_result, err)) &&
        (sources->last_winner = hone_review_result(review, sources->answer_stands ? 0 : site->last_winner, err)) &&
        (sources->history = hone_review_history(review, site->site, CLI_HISTORY_ROWS, err));
    return read ? HONE_OK : hone_failure(err);
}

/* The same in every report, so that a link holds from one night to the next. */
static void name_problem(cJSON *row, const cJSON *result)
{
    const char *op = hone_json_text(row, "op", "");
    struct hone_hash id = hone_hash_chain(hone_hash_bytes(op, strlen(op)), hone_json_text(row, "key", ""));
    id = hone_hash_chain(id, hone_json_text(row, "model", ""));
    id.text[ID_DIGITS] = '\0';
    cJSON_AddStringToObject(row, "id", id.text);
    cJSON_DeleteItemFromObject(row, "key");
    cJSON_DeleteItemFromObject(row, "model");
    if (!hone_json_get(row, "device"))
        hone_json_put(row, "device", cJSON_CreateString(hone_json_text(result, "device", "")));
}

/* What is left of a winner once `hone gc` has dropped its job's results. */
static const cJSON *winner_in(const cJSON *history)
{
    const cJSON *entry, *winner = NULL;
    cJSON_ArrayForEach (entry, history) {
        if (hone_json_is(entry, "event", "withdrawn"))
            winner = NULL;
        else if (hone_json_get(entry, "time_ns"))
            winner = entry;
    }
    return winner;
}

/* An answer, a pin, a result or a row of the history; NULL if there is no winner. */
static const cJSON *choose_winner(const struct sources *sources)
{
    const cJSON *result = hone_json_get(sources->last_winner, "result");
    const cJSON *check = hone_json_get(result, "check");
    if (hone_json_flag(check, "withdrawn"))
        return NULL;
    if (!sources->answer_stands && !hone_json_get(sources->last_result, "result"))
        return winner_in(sources->history);
    if (!sources->answer_stands) /* A check does not time the default, so the answer says more. */
        return check && hone_json_same_candidate(result, sources->answer) ? sources->answer : result;
    if (cJSON_IsObject(sources->pin) && !hone_json_same_candidate(sources->pin, sources->answer))
        return sources->pin;
    return cJSON_IsObject(sources->answer) ? sources->answer : NULL;
}

/* An operation of which no version is current, as after a merge, has nothing to differ from. */
static bool is_edited(const cJSON *problem, const cJSON *answer)
{
    const cJSON *each;
    cJSON *identities = cJSON_CreateArray();
    if (hone_json_get(answer, "registered_identity"))
        cJSON_AddItemToArray(identities, cJSON_Duplicate(hone_json_get(answer, "registered_identity"), false));
    cli_add_identities(problem, hone_json_text(answer, "operation", ""), identities);
    bool edited = cJSON_GetArraySize(identities) > 0;
    cJSON_ArrayForEach (each, identities)
        edited &= !cJSON_Compare(each, hone_json_get(answer, "identity"), true);
    cJSON_Delete(identities);
    return edited;
}

static void note_staleness(cJSON *row, const cJSON *answer)
{
    static const char *const causes[] = { NULL, "driver", "source", "driver and source" };
    const char *cause = causes[hone_json_flag(answer, "new_driver") + 2 * is_edited(row, answer)];
    if (cause && !hone_json_flag(row, "replayed"))
        cJSON_AddStringToObject(cli_finding_add(row, CLI_FINDING_STALE, NULL), "cause", cause);
}

static void add_winner(const struct sources *sources, struct cli_problem_report *report)
{
    static const char *const members[] = { "operation", "config",   "time_ns", "default_time_ns",
                                           "verified",  "imported", "pinned" };
    const cJSON *winner = choose_winner(sources);
    for (size_t i = 0; i < HONE_COUNT(members); i++)
        if (hone_json_get(winner, members[i]))
            hone_json_put_copy(report->row, members[i], hone_json_get(winner, members[i]));
    if (sources->answer_stands && cJSON_IsObject(sources->pin))
        cJSON_AddTrueToObject(report->row, "pinned");
    if (!winner)
        cli_finding_add(report->row, CLI_FINDING_NO_WINNER,
                        hone_json_text(hone_json_get(sources->last_result, "result"), "message", NULL));
    else if (hone_json_same_candidate(winner, sources->answer))
        note_staleness(report->row, sources->answer);
}

static void add_details(const struct sources *sources, struct cli_problem_report *report)
{
    const cJSON *result = hone_json_get(sources->last_winner, "result");
    const cJSON *trial = hone_json_same_candidate(report->row, sources->answer)
                             ? sources->answer
                             : cJSON_GetArrayItem(hone_json_get(result, "top"), 0);
    if (hone_json_same_candidate(report->row, trial))
        hone_json_put_copy(report->details, "pipes", hone_json_get(hone_json_get(trial, "detail"), "busy_ns"));
    if (!sources->answer_stands)
        hone_json_put_copy(report->details, "message", hone_json_get(result, "message"));
    hone_json_put_copy(report->row, "trials", hone_json_get(report->details, "trials"));
    hone_json_put_copy(report->row, "failed", hone_json_get(report->details, "failed"));
    cli_add_history(sources->history, report->row, report->details);
}

static enum hone_status describe(const struct hone_review *review, const struct hone_review_site *site,
                                 struct sources *sources, struct cli_problem_report *report, struct hone_error *err)
{
    HONE_TRY(read_sources(review, site, sources, err));
    if (!(report->row = hone_review_problem(review, site->site, err)))
        return hone_failure(err);
    name_problem(report->row, hone_json_get(sources->last_result, "result"));
    cJSON_AddArrayToObject(report->row, "findings");
    add_winner(sources, report);
    if (!(report->details = cli_describe_search(review, site->site, hone_json_text(report->row, "operation", ""), err)))
        return hone_failure(err);
    add_details(sources, report);
    return HONE_OK;
}

enum hone_status cli_describe_problem(const struct hone_review *review, const struct hone_review_site *site,
                                      struct cli_problem_report *report, struct hone_error *err)
{
    struct sources sources = { 0 };
    *report = (struct cli_problem_report){ 0 };
    enum hone_status status = describe(review, site, &sources, report, err);
    cJSON_Delete(sources.answer);
    cJSON_Delete(sources.pin);
    cJSON_Delete(sources.last_result);
    cJSON_Delete(sources.last_winner);
    cJSON_Delete(sources.history);
    return status;
}

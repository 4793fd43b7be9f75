/* Lends a problem a config from the trials of the tuned shapes in its bucket, or else of the nearest ones. */
#include "answers/question.h"
#include "answers/vote.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How many of each neighbour's fastest usable configs stand. */
#define NOMINEES_EACH 8
#define MOST_EXPLAINED 3
/* What a neighbour counts for beside a fresh one, once its driver or operation has changed. */
#define STALE_SHARE 0.25

struct loan {
    struct hone_question *question;
    const struct hone_neighbours *neighbours;
    struct hone_vote vote;
    size_t explained;
};

struct reading {
    struct loan *loan;
    size_t voter;
    const char *winner_identity;
    const struct hone_operation *op; /* of the row before */
    enum hone_status status;
    struct hone_error *err;
};

/* Trials of an earlier version of an operation count only where the answer itself is of that version. */
static bool record(void *context, const struct hone_history_row *row)
{
    struct reading *reading = context;
    struct hone_pool *pool = reading->loan->question->pool;
    if (!reading->op || strcmp(reading->op->name, row->operation) != 0)
        reading->status = hone_pool_find(pool, pool->entries, row->operation, &reading->op, reading->err);
    bool counts = reading->op && (strcmp(row->identity, reading->op->identity.text) == 0 ||
                                  strcmp(row->identity, reading->winner_identity) == 0);
    if (reading->status == HONE_OK &&
        !hone_vote_record(&reading->loan->vote, reading->voter, counts ? reading->op : NULL, row->config, row->time_ns))
        reading->status = hone_no_memory(reading->err);
    return reading->status == HONE_OK;
}

static enum hone_status read_history(struct loan *loan, size_t voter, struct hone_error *err)
{
    struct hone_pool *pool = loan->question->pool;
    const struct hone_neighbour *neighbour = &loan->neighbours->items[voter];
    cJSON *answer = hone_store_answer_at(pool->store, neighbour->site, err);
    if (!answer)
        return hone_failure(err);
    struct reading reading = { loan, voter, hone_json_text(answer, "identity", ""), .err = err };
    enum hone_status status =
        hone_store_history(pool->store, neighbour->site, HONE_MAX_HISTORY - 1, record, &reading, err);
    struct hone_voter *history = &loan->vote.voters[voter];
    bool fresh = history->count && hone_question_is_fresh(loan->question, history->tried[0]->op, answer);
    history->weight = hone_vote_weight(neighbour->distance) * (fresh ? 1 : STALE_SHARE);
    cJSON_Delete(answer);
    return status != HONE_OK ? status : reading.status;
}

/* Any failure at the problem itself bars a config. At a neighbour, only one that casts doubt on its results does. */
static enum hone_status check_record(const struct loan *loan, const struct hone_binding *binding,
                                     struct hone_error *err)
{
    const struct hone_question *question = loan->question;
    for (size_t i = question->site.problem ? 0 : 1; i <= loan->neighbours->count; i++) {
        const struct hone_neighbour *neighbour = i ? &loan->neighbours->items[i - 1] : NULL;
        cJSON *trial = hone_question_verdict(question, neighbour ? neighbour->site : question->site, binding, err);
        enum hone_status status = trial ? HONE_OK : hone_failure(err);
        if (neighbour ? hone_verdict_is_damning(trial) : cJSON_IsObject(trial) && !hone_json_get(trial, "time_ns"))
            status = hone_fail(err, HONE_INVALID, "its trial on %s has the status '%s'",
                               neighbour ? hone_question_spell(question, neighbour->shape).text : "this problem",
                               hone_json_text(trial, "status", ""));
        cJSON_Delete(trial);
        HONE_TRY(status);
    }
    return HONE_OK;
}

/* The nearest neighbour that has timed it. */
static size_t lender_of(const struct hone_nominee *nominee)
{
    size_t voter = 0;
    while (isnan(nominee->regrets[voter]))
        voter++;
    return voter;
}

static enum hone_status bar(struct loan *loan, struct hone_nominee *nominee, const cJSON *config,
                            enum hone_status status, const struct hone_error *err)
{
    struct hone_question *question = loan->question;
    nominee->standing = HONE_BARRED;
    if (!hone_is_rejection(status))
        return status;
    if (question->explanation && loan->explained++ < MOST_EXPLAINED)
        hone_question_explain(
            question, "%s %s, from %s, cannot be lent: %s", nominee->op->name, hone_json_pairs(config).text,
            hone_question_spell(question, loan->neighbours->items[lender_of(nominee)].shape).text, err->message);
    return HONE_OK;
}

static enum hone_status examine(struct loan *loan, struct hone_nominee *nominee, struct hone_error *err)
{
    struct hone_binding binding;
    cJSON *config = cJSON_Parse(nominee->config);
    enum hone_status status = hone_question_bind(loan->question, nominee->op->name, config, &binding, err);
    nominee->standing = HONE_ELIGIBLE;
    if (status == HONE_OK)
        nominee->score = hone_vote_score(&loan->vote, nominee);
    else
        status = bar(loan, nominee, config, status, err);
    cJSON_Delete(config);
    return status;
}

/* The best of the neighbours' fastest configs that are not barred, or NULL. Among equals, the nearer neighbour's. */
static enum hone_status elect(struct loan *loan, struct hone_nominee **elected, struct hone_error *err)
{
    *elected = NULL;
    for (size_t voter = 0; voter < loan->neighbours->count; voter++) {
        const struct hone_voter *history = &loan->vote.voters[voter];
        for (size_t i = 0, standing = 0; i < history->count && standing < NOMINEES_EACH; i++) {
            struct hone_nominee *nominee = history->tried[i];
            if (nominee->standing == HONE_UNEXAMINED)
                HONE_TRY(examine(loan, nominee, err));
            if (nominee->standing == HONE_BARRED)
                continue;
            standing++;
            if (!*elected || nominee->score < (*elected)->score)
                *elected = nominee;
        }
    }
    return HONE_OK;
}

static enum hone_status lend(struct loan *loan, const struct hone_neighbour *lender, const struct hone_binding *binding,
                             struct hone_error *err)
{
    struct hone_question *question = loan->question;
    HONE_TRY(hone_question_accept(question, binding, err));
    cJSON *trial = hone_question_verdict(question, lender->site, binding, err);
    cJSON *from = trial ? hone_store_problem_at(question->pool->store, lender->site, err) : NULL;
    if (from) {
        hone_json_put_copy(from, "time_ns", hone_json_get(trial, "time_ns"));
        hone_json_put(question->answer, "from", from);
        hone_json_put(question->answer, "distance", cJSON_CreateNumber(round(lender->distance * 1e6) / 1e6));
        hone_question_explain(question, "so this config is borrowed from %s, by the trials of %zu tuned shape%s",
                              hone_question_spell(question, lender->shape).text, loan->neighbours->count,
                              loan->neighbours->count == 1 ? "" : "s");
        hone_question_date(question, trial);
    }
    cJSON_Delete(trial);
    return from ? HONE_OK : hone_failure(err);
}

static enum hone_status try_lending(struct loan *loan, struct hone_nominee *nominee, struct hone_error *err)
{
    struct hone_binding binding;
    cJSON *config = cJSON_Parse(nominee->config);
    enum hone_status status = hone_question_bind(loan->question, nominee->op->name, config, &binding, err);
    if (status == HONE_OK)
        status = check_record(loan, &binding, err);
    status = status == HONE_OK ? lend(loan, &loan->neighbours->items[lender_of(nominee)], &binding, err)
                               : bar(loan, nominee, config, status, err);
    cJSON_Delete(config);
    return status;
}

static enum hone_status negotiate(struct loan *loan, struct hone_error *err)
{
    for (size_t voter = 0; voter < loan->neighbours->count; voter++)
        HONE_TRY(read_history(loan, voter, err));
    for (struct hone_nominee *elected; !loan->question->binding.op;) {
        HONE_TRY(elect(loan, &elected, err));
        if (!elected)
            break;
        HONE_TRY(try_lending(loan, elected, err));
    }
    return HONE_OK;
}

static enum hone_status borrow_from(struct hone_question *question, const struct hone_neighbours *neighbours,
                                    const char *match, struct hone_error *err)
{
    if (neighbours->count == 0)
        return HONE_OK;
    struct loan *loan = calloc(1, sizeof *loan);
    if (!loan)
        return hone_no_memory(err);
    loan->question = question;
    loan->neighbours = neighbours;
    enum hone_status status = negotiate(loan, err);
    if (question->binding.op)
        hone_json_put(question->answer, "match", cJSON_CreateString(match));
    hone_region_clear(&loan->vote.region);
    free(loan);
    return status;
}

enum hone_status hone_question_borrow(struct hone_question *question, struct hone_error *err)
{
    struct hone_neighbours bucket, nearest;
    HONE_TRY(hone_question_neighbours(question, &bucket, &nearest, err));
    HONE_TRY(borrow_from(question, &bucket, "bucket", err));
    return question->binding.op ? HONE_OK : borrow_from(question, &nearest, "nearest", err);
}

/* Lends a problem a config from the tuned shapes in its bucket, or else from the nearest ones. Each neighbour nominates
 * its most promising config that may be lent, and the trial histories of all of them choose among the nominees. */
#include "answers/question.h"
#include "answers/vote.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_EXPLAINED 3
/* How far down its trials a neighbour looks for a config to lend: far, while no neighbour has found one. */
#define FIRST_DEPTH 1024
#define LATER_DEPTH 64

struct loan {
    struct hone_question *question;
    struct hone_vote vote;
    const struct hone_voter *nominating;
    size_t explained;
};

static enum hone_status enrol(struct loan *loan, const struct hone_neighbour *neighbour, struct hone_error *err)
{
    struct hone_pool *pool = loan->question->pool;
    struct hone_voter *voter = &loan->vote.voters[loan->vote.voter_count++];
    const struct hone_operation *op;
    *voter = (struct hone_voter){ .entry = loan->question->entry,
                                  .neighbour = neighbour,
                                  .answer = hone_store_answer_at(pool->store, neighbour->site, err) };
    if (!voter->answer)
        return hone_failure(err);
    HONE_TRY(hone_pool_find(pool, voter->entry, hone_json_text(voter->answer, "operation", ""), &op, err));
    voter->stale = !op || !hone_question_is_fresh(loan->question, op, voter->answer);
    enum hone_status status = op ? hone_question_check_addresses(loan->question, op, voter->answer, err) : HONE_OK;
    if (!hone_is_rejection(status))
        return status;
    if (loan->explained++ < MOST_EXPLAINED)
        hone_question_explain(loan->question, "%s lends nothing: %s",
                              hone_question_spell(loan->question, neighbour->shape).text, err->message);
    cJSON_Delete(voter->answer);
    loan->vote.voter_count--;
    return HONE_OK;
}

static enum hone_status refuse(const char *where, const cJSON *trial, struct hone_error *err)
{
    return hone_fail(err, HONE_INVALID, "its trial on %s has the status '%s'", where,
                     hone_json_text(trial, "status", ""));
}

/* Any failure on the problem itself bars a config. */
static enum hone_status check_own_trials(const struct hone_question *question, const struct hone_binding *binding,
                                         struct hone_error *err)
{
    cJSON *trial = hone_question_verdict(question, question->site, binding, err);
    enum hone_status status = trial ? HONE_OK : hone_failure(err);
    if (cJSON_IsObject(trial) && !hone_json_get(trial, "time_ns"))
        status = refuse("this problem", trial, err);
    cJSON_Delete(trial);
    return status;
}

/* On a neighbour, only a failure that casts doubt on its results does. */
static enum hone_status consult(const struct loan *loan, size_t v, struct hone_nominee *nominee, struct hone_error *err)
{
    const struct hone_voter *voter = &loan->vote.voters[v];
    cJSON *trial = hone_question_verdict(loan->question, voter->neighbour->site, &nominee->binding, err);
    enum hone_status status = trial ? HONE_OK : hone_failure(err);
    if (hone_verdict_is_damning(trial))
        status = refuse(hone_question_spell(loan->question, voter->neighbour->shape).text, trial, err);
    bool comparable = hone_voter_counts(voter, nominee->binding.op, hone_json_text(trial, "identity", "")) &&
                      hone_json_same(trial, voter->answer, "fingerprint");
    nominee->time_ns[v] = comparable ? hone_json_number(trial, "time_ns", 0) : NAN;
    if (!nominee->lender && hone_json_get(trial, "time_ns"))
        nominee->lender = voter->neighbour;
    cJSON_Delete(trial);
    return status;
}

static enum hone_status appraise(const struct loan *loan, const struct hone_operation *op, struct hone_nominee *nominee,
                                 struct hone_error *err)
{
    HONE_TRY(hone_question_bind(loan->question, op->name, nominee->config, &nominee->binding, err));
    if (loan->question->site.problem)
        HONE_TRY(check_own_trials(loan->question, &nominee->binding, err));
    for (size_t v = 0; v < loan->vote.voter_count; v++)
        HONE_TRY(consult(loan, v, nominee, err));
    return nominee->lender ? HONE_OK : hone_fail(err, HONE_INVALID, "it has failed since it was timed");
}

static bool is_nominated(const struct hone_vote *vote, const struct hone_operation *op, const cJSON *config)
{
    for (size_t i = 0; i < vote->nominee_count; i++)
        if (vote->nominees[i].binding.op == op && cJSON_Compare(vote->nominees[i].config, config, true))
            return true;
    return false;
}

/* Takes `config`, and sets `*done` if it stands. */
static enum hone_status offer(struct loan *loan, const struct hone_operation *op, cJSON *config, bool *done,
                              struct hone_error *err)
{
    struct hone_question *question = loan->question;
    struct hone_nominee *nominee = &loan->vote.nominees[loan->vote.nominee_count];
    *nominee = (struct hone_nominee){ .config = config };
    bool seconded = is_nominated(&loan->vote, op, nominee->config);
    enum hone_status status = seconded ? HONE_OK : appraise(loan, op, nominee, err);
    *done = status == HONE_OK;
    if (hone_is_rejection(status) && question->explanation && loan->explained++ < MOST_EXPLAINED)
        hone_question_explain(question, "%s %s, from %s, cannot be lent: %s", op->name,
                              hone_json_pairs(nominee->config).text,
                              hone_question_spell(question, loan->nominating->neighbour->shape).text, err->message);
    if (status == HONE_OK && !seconded)
        loan->vote.nominee_count++;
    else
        cJSON_Delete(nominee->config);
    return hone_is_rejection(status) ? HONE_OK : status;
}

static enum hone_status offer_trial(void *loan, const struct hone_operation *op, const struct hone_history_row *row,
                                    bool *done, struct hone_error *err)
{
    return op ? offer(loan, op, cJSON_Parse(row->config), done, err) : HONE_OK;
}

static enum hone_status nominate(struct loan *loan, const struct hone_voter *voter, struct hone_error *err)
{
    struct hone_pool *pool = loan->question->pool;
    const struct hone_operation *op;
    cJSON *favourite = NULL;
    bool done = false;
    loan->nominating = voter;
    if (!pool->hasty)
        HONE_TRY(hone_voter_favourite(pool, voter, &loan->question->problem, &op, &favourite, err));
    if (favourite)
        HONE_TRY(offer(loan, op, favourite, &done, err));
    int64_t depth = loan->vote.nominee_count ? LATER_DEPTH : FIRST_DEPTH;
    return done ? HONE_OK : hone_voter_read(pool, voter, depth, offer_trial, loan, err);
}

static enum hone_status lend(struct loan *loan, const struct hone_nominee *nominee, const char *match,
                             struct hone_error *err)
{
    struct hone_question *question = loan->question;
    const struct hone_neighbour *lender = nominee->lender;
    HONE_TRY(hone_question_accept(question, &nominee->binding, err));
    cJSON *trial = hone_question_verdict(question, lender->site, &nominee->binding, err);
    cJSON *from = trial ? hone_store_problem_at(question->pool->store, lender->site, err) : NULL;
    if (from) {
        hone_json_put_copy(from, "time_ns", hone_json_get(trial, "time_ns"));
        hone_json_put(question->answer, "match", cJSON_CreateString(match));
        hone_json_put(question->answer, "from", from);
        hone_json_put(question->answer, "distance", cJSON_CreateNumber(round(lender->distance * 1e6) / 1e6));
        hone_question_explain(question, "so this config is borrowed from %s, by the trials of %zu tuned shape%s",
                              hone_question_spell(question, lender->shape).text, loan->vote.voter_count,
                              loan->vote.voter_count == 1 ? "" : "s");
        hone_question_date(question, trial);
    }
    cJSON_Delete(trial);
    return from ? HONE_OK : hone_failure(err);
}

static enum hone_status hold_vote(struct loan *loan, const struct hone_neighbours *neighbours, const char *match,
                                  struct hone_error *err)
{
    struct hone_vote *vote = &loan->vote;
    const struct hone_nominee *elected;
    for (size_t i = 0; i < neighbours->count; i++)
        HONE_TRY(enrol(loan, &neighbours->items[i], err));
    for (size_t v = 0; v < vote->voter_count && !(vote->pool->hasty && vote->nominee_count); v++)
        HONE_TRY(nominate(loan, &vote->voters[v], err));
    if (vote->nominee_count == 0)
        return HONE_OK;
    HONE_TRY(hone_vote_elect(vote, &elected, err));
    return lend(loan, elected, match, err);
}

static enum hone_status borrow_from(struct hone_question *question, const struct hone_neighbours *neighbours,
                                    const char *match, struct hone_error *err)
{
    if (neighbours->count == 0 || question->binding.op)
        return HONE_OK;
    struct loan *loan = calloc(1, sizeof *loan);
    if (!loan)
        return hone_no_memory(err);
    loan->question = question;
    loan->vote.pool = question->pool;
    enum hone_status status = hold_vote(loan, neighbours, match, err);
    for (size_t v = 0; v < loan->vote.voter_count; v++)
        cJSON_Delete(loan->vote.voters[v].answer);
    for (size_t i = 0; i < loan->vote.nominee_count; i++)
        cJSON_Delete(loan->vote.nominees[i].config);
    free(loan);
    return status;
}

enum hone_status hone_question_borrow(struct hone_question *question, struct hone_error *err)
{
    struct hone_neighbours twins, bucket, nearest;
    HONE_TRY(hone_question_neighbours(question, &twins, &bucket, &nearest, err));
    HONE_TRY(borrow_from(question, &twins, "nearest", err));
    HONE_TRY(borrow_from(question, &bucket, "bucket", err));
    return borrow_from(question, &nearest, "nearest", err);
}

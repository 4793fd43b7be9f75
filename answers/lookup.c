/* The steps to an answer: the pin, the tuned config, a borrowed one, the default. The first that is usable wins. */
#include "answers/question.h"
#include "core/plan_json.h"

static enum hone_status bind_row(struct hone_question *question, const cJSON *row, struct hone_binding *binding,
                                 struct hone_error *err)
{
    return hone_question_bind(question, hone_json_text(row, "operation", ""), hone_json_get(row, "config"), binding,
                              err);
}

/* Goes on to the next step after a rejection, and tells the user of it. */
static enum hone_status pass_over(struct hone_question *question, enum hone_status status, const char *which,
                                  const struct hone_error *err)
{
    if (!hone_is_rejection(status))
        return status;
    hone_question_warn(question, "the %s config no longer applies: %s", which, err->message);
    return HONE_OK;
}

static enum hone_status use_pin(struct hone_question *question, const cJSON *pin, const cJSON *tuned,
                                struct hone_error *err)
{
    struct hone_binding binding;
    cJSON *trial;
    HONE_TRY(bind_row(question, pin, &binding, err));
    HONE_TRY(hone_question_vet(question, &binding, &trial, err));
    bool won = hone_json_same(tuned, pin, "config") && hone_json_is(tuned, "identity", binding.op->identity.text);
    const cJSON *measured = won ? tuned : hone_json_get(trial, "time_ns") ? trial : NULL;
    bool comparable = hone_json_is(measured, "fingerprint", hone_json_text(tuned, "fingerprint", ""));
    enum hone_status status = hone_question_accept(question, &binding, err);
    hone_answer_set_measured(
        question->answer, hone_json_text(measured, "verified", hone_verified_names[HONE_VERIFIED_NONE]),
        hone_json_number(measured, "time_ns", 0), comparable ? hone_json_number(tuned, "default_time_ns", 0) : 0);
    hone_json_put(question->answer, "pinned", cJSON_CreateTrue());
    hone_question_explain(question, "this config is pinned; `hone unpin` lets tuning decide again");
    hone_question_date(question, measured ? measured : pin);
    if (!measured && hone_json_get(trial, "status"))
        hone_question_warn(question, "its trial on this problem has the status '%s'",
                           hone_json_text(trial, "status", ""));
    cJSON_Delete(trial);
    return status;
}

/* A job withdraws an answer that it has found wrong only when it ends, and it may be cancelled first. */
static enum hone_status check_unrefuted(const struct hone_question *question, const struct hone_binding *binding,
                                        struct hone_error *err)
{
    cJSON *trial = hone_question_verdict(question, question->site, binding, err);
    enum hone_status status = trial ? HONE_OK : hone_failure(err);
    if (hone_verdict_is_damning(trial) && !hone_json_flag(trial, "imported") &&
        hone_question_is_fresh(question, binding->op, trial))
        status = hone_fail(err, HONE_INVALID, "its latest trial has the status '%s': %s",
                           hone_json_text(trial, "status", ""), hone_json_text(trial, "message", "no message"));
    cJSON_Delete(trial);
    return status;
}

static enum hone_status use_tuned(struct hone_question *question, const cJSON *tuned, struct hone_error *err)
{
    struct hone_binding binding;
    HONE_TRY(bind_row(question, tuned, &binding, err));
    HONE_TRY(hone_question_check_addresses(question, binding.op, tuned, err));
    HONE_TRY(check_unrefuted(question, &binding, err));
    HONE_TRY(hone_question_accept(question, &binding, err));
    hone_answer_set_measured(question->answer, hone_json_text(tuned, "verified", ""),
                             hone_json_number(tuned, "time_ns", 0), hone_json_number(tuned, "default_time_ns", 0));
    hone_question_explain(question, "this problem has been %s for this device",
                          hone_json_flag(tuned, "imported") ? "imported" : "tuned");
    hone_question_date(question, tuned);
    return HONE_OK;
}

static enum hone_status use_own(struct hone_question *question, struct hone_error *err)
{
    struct hone_store *store = question->pool->store;
    cJSON *pin = hone_store_pin_at(store, question->site, err);
    cJSON *tuned = pin ? hone_store_answer_at(store, question->site, err) : NULL;
    enum hone_status status = tuned ? HONE_OK : hone_failure(err);
    if (status == HONE_OK && !cJSON_IsNull(pin))
        status = pass_over(question, use_pin(question, pin, tuned, err), "pinned", err);
    if (status == HONE_OK && !question->binding.op && !cJSON_IsNull(tuned))
        status = pass_over(question, use_tuned(question, tuned, err), "tuned", err);
    cJSON_Delete(pin);
    cJSON_Delete(tuned);
    return status;
}

/* There is nothing further to fall back on, so a default that is known to fail is given with a warning. */
static enum hone_status use_default(struct hone_question *question, struct hone_error *err)
{
    struct hone_binding binding;
    cJSON *trial;
    HONE_TRY(hone_lineup_default(&question->lineup, &question->problem, &question->pool->device, &binding, err));
    HONE_TRY(hone_question_accept(question, &binding, err));
    hone_question_explain(question, "so this is the default config");
    enum hone_status status = hone_question_vet(question, &binding, &trial, err);
    cJSON_Delete(trial);
    if (status == HONE_OK)
        status = hone_config_is_usable(&binding, &question->pool->device, err);
    if (!hone_is_rejection(status))
        return status;
    hone_question_warn(question, "beware of the default config: %s", err->message);
    return HONE_OK;
}

static enum hone_status take_steps(struct hone_question *question, struct hone_error *err)
{
    HONE_TRY(hone_store_site(question->pool->store, &question->problem, &question->pool->device, &question->site, err));
    if (question->site.problem)
        HONE_TRY(use_own(question, err));
    if (question->binding.op)
        return HONE_OK;
    if (question->explanation)
        HONE_TRY(hone_question_explain_miss(question, err));
    HONE_TRY(hone_question_borrow(question, err));
    return question->binding.op ? HONE_OK : use_default(question, err);
}

enum hone_status hone_question_answer(struct hone_question *question, struct hone_error *err)
{
    HONE_TRY(hone_store_begin_reading(question->pool->store, err));
    enum hone_status status = take_steps(question, err);
    hone_store_end_reading(question->pool->store);
    return status;
}

/* A command or a recording has an answer, but nothing to launch. */
static enum hone_status add_plan(struct hone_question *question, struct hone_error *err)
{
    cJSON *plan = hone_plan_to_json(&question->binding, err);
    if (!plan && hone_failure(err) != HONE_UNSUPPORTED)
        return hone_failure(err);
    hone_json_put(question->answer, "plan", plan);
    if (!plan)
        hone_json_put(question->answer, "why_no_plan", cJSON_CreateString(err->message));
    hone_json_put(question->answer, "device_info", hone_device_to_json(&question->pool->device));
    return HONE_OK;
}

static enum hone_status answer_fully(struct hone_question *question, const cJSON *request, struct hone_error *err)
{
    if (hone_json_flag(request, "explain"))
        question->explanation = cJSON_AddArrayToObject(question->answer, "explanation");
    HONE_TRY(hone_question_answer(question, err));
    return hone_json_flag(request, "plan") ? add_plan(question, err) : HONE_OK;
}

cJSON *hone_answer_in_pool(struct hone_pool *pool, const cJSON *request, const cJSON *problem, struct hone_error *err)
{
    struct hone_question question;
    if (hone_question_open(&question, pool, problem, err) == HONE_OK &&
        answer_fully(&question, request, err) == HONE_OK)
        return question.answer;
    cJSON_Delete(question.answer);
    return NULL;
}

cJSON *hone_answer_look_up(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err)
{
    struct hone_pool pool;
    cJSON *answer = NULL;
    if (hone_pool_open(&pool, catalog, request, err) == HONE_OK)
        answer = hone_answer_in_pool(&pool, request, request, err);
    hone_pool_clear(&pool);
    return answer;
}

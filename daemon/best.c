/* The methods that give and fix answers. */
#include "answers/answer.h"
#include "answers/pin.h"
#include "daemon/methods.h"
#include "daemon/misses.h"

/* Bounds a reply, and how long one request holds a thread. */
#define MAX_PROBLEMS 1000

/* clang-format off */
#define POOL_FIELDS { "op", cJSON_String, false }, { "operations", cJSON_Array, false }, { "device", cJSON_String, false }
#define PROBLEM_FIELDS \
    { "shape", cJSON_Object, false }, { "tensors", cJSON_Object, false }, { "attributes", cJSON_Object, false }
#define DETAIL_FIELDS { "explain", HONE_JSON_BOOL, false }, { "plan", HONE_JSON_BOOL, false }
/* clang-format on */

static const struct hone_field best_fields[] = { POOL_FIELDS, PROBLEM_FIELDS, DETAIL_FIELDS };
static const struct hone_field many_fields[] = { POOL_FIELDS, { "problems", cJSON_Array, true }, DETAIL_FIELDS };
static const struct hone_field listed_fields[] = { PROBLEM_FIELDS, { "weight", cJSON_Number, false } };
static const struct hone_field unpin_fields[] = { POOL_FIELDS, PROBLEM_FIELDS };
static const struct hone_field pin_fields[] = {
    POOL_FIELDS, PROBLEM_FIELDS, { "operation", cJSON_String, false }, { "config", cJSON_Object, false }
};

static cJSON *best(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    cJSON *answer = hone_answer_look_up(&daemon->catalog, params, err);
    hone_misses_note(daemon->misses, params, answer);
    return answer;
}

static enum hone_status answer_each(struct hone_pool *pool, const cJSON *params, cJSON *answers, struct hone_error *err)
{
    const cJSON *problem;
    cJSON_ArrayForEach (problem, hone_json_get(params, "problems")) {
        HONE_TRY_IN(hone_json_check(problem, listed_fields, HONE_COUNT(listed_fields), err), err, "problems[%d]",
                    cJSON_GetArraySize(answers));
        cJSON *answer = hone_answer_in_pool(pool, params, problem, err);
        if (!answer) {
            hone_error_prefix(err, "the problem %s", hone_json_pairs(hone_json_get(problem, "shape")).text);
            return hone_failure(err);
        }
        cJSON_AddItemToArray(answers, answer);
    }
    return HONE_OK;
}

static cJSON *best_many(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_pool pool = { 0 };
    const cJSON *answer;
    cJSON *result = cJSON_CreateObject(), *answers = cJSON_AddArrayToObject(result, "results");
    enum hone_status status = !answers ? hone_no_memory(err)
                              : cJSON_GetArraySize(hone_json_get(params, "problems")) > MAX_PROBLEMS
                                  ? hone_fail(err, HONE_INVALID, "one request takes at most %d problems", MAX_PROBLEMS)
                                  : hone_pool_open(&pool, &daemon->catalog, params, err);
    if (status == HONE_OK)
        status = answer_each(&pool, params, answers, err);
    hone_pool_clear(&pool);
    if (status != HONE_OK) {
        cJSON_Delete(result);
        return NULL;
    }
    cJSON_ArrayForEach (answer, answers)
        hone_misses_note(daemon->misses, params, answer);
    return result;
}

static cJSON *pin(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return hone_answer_pin(&daemon->catalog, params, err);
}

static cJSON *unpin(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return hone_answer_unpin(&daemon->catalog, params, err);
}

const struct hone_method hone_answer_methods[] = {
    { "best", HONE_RIGHT_QUERY, HONE_FIELDS(best_fields), .run = best },
    { "best_many", HONE_RIGHT_QUERY, HONE_FIELDS(many_fields), .run = best_many },
    { "pin", HONE_RIGHT_SUBMIT, HONE_FIELDS(pin_fields), .run = pin },
    { "unpin", HONE_RIGHT_SUBMIT, HONE_FIELDS(unpin_fields), .run = unpin },
    { 0 },
};

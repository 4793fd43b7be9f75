/* Which tuned shapes may lend to a problem. */
#include "answers/question.h"
#include "core/alignment.h"
#include "core/attribute.h"
#include "core/specialisation.h"

#include <string.h>

static struct hone_shape_range nearby(const struct hone_problem *problem)
{
    struct hone_shape_range range = { 0 };
    for (size_t i = 0; i < problem->signature->shape_count; i++) {
        range.least[i] = (problem->shape[i] + HONE_MOST_SMALLER - 1) / HONE_MOST_SMALLER;
        range.most[i] = problem->shape[i] * HONE_TOO_MUCH_LARGER - 1;
    }
    return range;
}

static int64_t bucket_start(const struct hone_operation *op, const char *name, int64_t size)
{
    int64_t top = hone_bucket_of(op, name, size), outside = 0, inside = size;
    while (inside - outside > 1) {
        int64_t middle = outside + (inside - outside) / 2;
        *(hone_bucket_of(op, name, middle) == top ? &inside : &outside) = middle;
    }
    return inside;
}

static enum hone_status bucket_key(const struct hone_question *question, const struct hone_operation *op,
                                   const int64_t *shape, struct hone_hash *key, struct hone_error *err)
{
    struct hone_problem problem = question->problem;
    struct hone_binding binding;
    struct hone_specialisation specialisation;
    memcpy(problem.shape, shape, sizeof problem.shape);
    HONE_TRY(hone_bind_problem(&binding, op, &problem, &question->pool->device, err));
    HONE_TRY(hone_specialise(&binding, &specialisation, NULL, err));
    *key = specialisation.key;
    return HONE_OK;
}

struct keyhole {
    const struct hone_question *question;
    const struct hone_operation *op;
    struct hone_hash key;
};

static bool has_key(void *context, const int64_t *shape)
{
    const struct keyhole *asked = context;
    struct hone_error ignored;
    struct hone_hash key;
    return bucket_key(asked->question, asked->op, shape, &key, &ignored) == HONE_OK &&
           strcmp(key.text, asked->key.text) == 0;
}

/* The sizes' buckets narrow the search, and the key decides, since the arguments have their say in it too. */
static enum hone_status find_bucket(const struct hone_question *question, int64_t family,
                                    struct hone_neighbours *bucket, struct hone_error *err)
{
    const struct hone_problem *problem = &question->problem;
    const struct hone_operations *accepted = &question->lineup.accepted;
    const struct hone_operation *op = NULL;
    for (size_t i = 0; i < accepted->count && !op; i++)
        op = hone_has_buckets(accepted->items[i]) ? accepted->items[i] : NULL;
    if (!op)
        return HONE_OK;
    struct keyhole asked = { .question = question, .op = op };
    struct hone_shape_range range = { .admits = has_key, .context = &asked };
    for (size_t i = 0; i < problem->signature->shape_count; i++) {
        range.least[i] = bucket_start(op, problem->signature->shape[i], problem->shape[i]);
        range.most[i] = hone_bucket_of(op, problem->signature->shape[i], problem->shape[i]);
    }
    HONE_TRY(bucket_key(question, op, problem->shape, &asked.key, err));
    return hone_store_nearest(question->pool->store, family, problem, &range, bucket, err);
}

static enum hone_status search_family(const struct hone_question *question, const cJSON *row,
                                      struct hone_neighbours *bucket, struct hone_neighbours *nearest,
                                      struct hone_error *err)
{
    const struct hone_problem *asked = &question->problem;
    struct hone_shape_range range = nearby(asked);
    struct hone_problem tuned;
    int64_t family = (int64_t)hone_json_number(row, "family", 0);
    if (hone_problem_parse(asked->signature, row, &tuned, err) != HONE_OK || !hone_alignment_serves(&tuned, asked))
        return HONE_OK;
    if (hone_json_flag(row, "kin") && hone_alignment_serves(asked, &tuned))
        HONE_TRY(find_bucket(question, family, bucket, err));
    return hone_store_nearest(question->pool->store, family, asked, &range, nearest, err);
}

/* Takes `families`, which is NULL after a failure. */
static enum hone_status search_families(const struct hone_question *question, cJSON *families,
                                        struct hone_neighbours *bucket, struct hone_neighbours *nearest,
                                        struct hone_error *err)
{
    const cJSON *row;
    enum hone_status status = families ? HONE_OK : hone_failure(err);
    cJSON_ArrayForEach (row, families)
        if (status == HONE_OK)
            status = search_family(question, row, bucket, nearest, err);
    cJSON_Delete(families);
    return status;
}

enum hone_status hone_question_neighbours(const struct hone_question *question, struct hone_neighbours *twins,
                                          struct hone_neighbours *bucket, struct hone_neighbours *nearest,
                                          struct hone_error *err)
{
    struct hone_store *store = question->pool->store;
    const struct hone_problem *problem = &question->problem;
    int64_t model = question->site.model;
    twins->count = bucket->count = nearest->count = 0;
    HONE_TRY(search_families(question, hone_store_kin(store, problem, model, err), bucket, nearest, err));
    if (!hone_has_incidentals(problem->signature))
        return HONE_OK;
    HONE_TRY(search_families(question, hone_store_cousins(store, problem, model, err), bucket, nearest, err));
    for (size_t i = 0; i < nearest->count && nearest->items[i].distance == 0; i++)
        twins->items[twins->count++] = nearest->items[i];
    return HONE_OK;
}

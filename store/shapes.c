/* Finds the tuned shapes that are nearest to a problem's, by a best-first search of the index. */
#include "store/lookup.h"
#include "store/shape_index.h"
#include "store/sql.h"

#include <math.h>
#include <string.h>

/* The most that a box may lie nearer than its shape: its width and the rounding of floats, on every axis. */
#define SLACK (2 * SIZE_AXES * BOX_WIDTH)

/* The parameters of near(), in order. */
enum { FAMILY, CENTRE, LEAST = CENTRE + SIZE_AXES, MOST = LEAST + SIZE_AXES, PARAMETER_COUNT = MOST + SIZE_AXES };

/* The tree takes boxes in order of score, so rows come nearest first. */
static int score_box(sqlite3_rtree_query_info *box)
{
    const double *given = box->aParam, *span = box->aCoord;
    bool within = box->nParam == PARAMETER_COUNT && span[0] <= given[FAMILY] && given[FAMILY] <= span[1];
    box->rScore = 0;
    for (size_t axis = 0; within && axis < SIZE_AXES; axis++) {
        span += 2;
        within = span[0] <= given[MOST + axis] + BOX_WIDTH && given[LEAST + axis] <= span[1];
        box->rScore += fmax(0, fmax(span[0] - given[CENTRE + axis], given[CENTRE + axis] - span[1]));
    }
    box->eWithin = within ? PARTLY_WITHIN : NOT_WITHIN;
    return SQLITE_OK;
}

enum hone_status hone_sql_add_shape_search(struct connection *reader, struct hone_error *err)
{
    return sqlite3_rtree_query_callback(reader->db, "near", score_box, NULL, NULL) == SQLITE_OK
               ? HONE_OK
               : hone_sql_failure(reader, err);
}

struct point {
    double at[SIZE_AXES];
};

static struct point point_of(const struct hone_operation *signature, const int64_t *shape)
{
    struct point point = { { 0 } };
    for (size_t i = 0; i < signature->shape_count; i++) {
        size_t axis = 0;
        for (size_t j = 0; j < signature->shape_count && axis + 1 < SIZE_AXES; j++)
            axis += strcmp(signature->shape[j], signature->shape[i]) < 0;
        point.at[axis] += log2((double)shape[i]);
    }
    return point;
}

struct search {
    const struct hone_problem *problem;
    const struct hone_shape_range *range;
    struct point centre;
    struct hone_neighbours *nearest;
    size_t unadmitted;
};

static bool precedes(const struct hone_neighbour *a, const struct hone_neighbour *b)
{
    return fabs(a->distance - b->distance) > 1e-12 ? a->distance < b->distance : a->site.problem < b->site.problem;
}

static void merge(struct hone_neighbours *nearest, const struct hone_neighbour *found)
{
    size_t at = nearest->count;
    if (at == HONE_MAX_NEIGHBOURS && !precedes(found, &nearest->items[--at]))
        return;
    nearest->count = at + 1;
    for (; at > 0 && precedes(found, &nearest->items[at - 1]); at--)
        nearest->items[at] = nearest->items[at - 1];
    nearest->items[at] = *found;
}

/* False once no later row can be among the nearest. */
static bool consider(void *context, sqlite3_stmt *row)
{
    struct search *search = context;
    const struct hone_operation *signature = search->problem->signature;
    int64_t box = sqlite3_column_int64(row, 0);
    struct hone_neighbour found = { .site = { box >> MODEL_BITS, box & ((INT64_C(1) << MODEL_BITS) - 1) } };
    cJSON *shape = cJSON_Parse((const char *)sqlite3_column_text(row, 1));
    bool within = true, complete = (size_t)cJSON_GetArraySize(shape) == signature->shape_count;
    for (size_t i = 0; complete && i < signature->shape_count; i++) {
        const cJSON *size = hone_json_get(shape, signature->shape[i]);
        complete = hone_json_is_integer(size) && size->valuedouble >= 1;
        found.shape[i] = complete ? (int64_t)size->valuedouble : 1;
        found.distance += fabs(log2((double)found.shape[i] / (double)search->problem->shape[i]));
        within &= search->range->least[i] <= found.shape[i] && found.shape[i] <= search->range->most[i];
    }
    cJSON_Delete(shape);
    if (!complete)
        return false; /* The family is of an earlier version of the subkind, with other sizes. */
    if (within && (!search->range->admits || search->range->admits(search->range->context, found.shape)))
        merge(search->nearest, &found);
    else if (within && ++search->unadmitted == HONE_MOST_UNADMITTED)
        return false;

    struct point point = point_of(signature, found.shape);
    double least_to_come = -SLACK;
    for (size_t axis = 0; axis < SIZE_AXES; axis++)
        least_to_come += fabs(point.at[axis] - search->centre.at[axis]);
    return search->nearest->count < HONE_MAX_NEIGHBOURS ||
           least_to_come <= search->nearest->items[HONE_MAX_NEIGHBOURS - 1].distance;
}

enum hone_status hone_store_nearest(struct hone_store *store, int64_t family, const struct hone_problem *problem,
                                    const struct hone_shape_range *range, struct hone_neighbours *nearest,
                                    struct hone_error *err)
{
    struct search search = { problem, range, point_of(problem->signature, problem->shape), nearest, 0 };
    struct point least = point_of(problem->signature, range->least), most = point_of(problem->signature, range->most);
    const double *centre = search.centre.at;
    return hone_sql_each(consider, &search, &store->reader, err,
                         "SELECT s.id, p.shape FROM shape_index s CROSS JOIN problems p"
                         " WHERE s.id MATCH near(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                         " AND p.id = s.id >> " SQL_NUMBER(MODEL_BITS),
                         "idddddddddddd", family * FAMILY_SPACING, centre[0], centre[1], centre[2], centre[3],
                         least.at[0], least.at[1], least.at[2], least.at[3], most.at[0], most.at[1], most.at[2],
                         most.at[3]);
}

#define ASKED_KIN KIN_OF("?3", "?4", "?5")
#define PROBLEM_COLUMNS "p.shape AS \"shape:json\", p.tensors AS \"tensors:json\", p.attributes AS \"attributes:json\""
#define FAMILIES(kin)                                                                                                  \
    "SELECT f.id AS family, m.id AS model, m.name AS device, " kin " AS \"kin:bool\", " PROBLEM_COLUMNS                \
    " FROM shape_families f JOIN device_models m ON m.id = f.model_id JOIN problems p ON p.id = f.first_problem_id"    \
    " WHERE f.op = ?1"

static cJSON *list_families(struct hone_store *store, const char *sql, const struct hone_problem *problem,
                            int64_t model, int64_t most, struct hone_error *err)
{
    cJSON *json = hone_problem_to_json(problem);
    cJSON *rows =
        hone_sql_rows(&store->reader, err, sql, "tijjji", problem->signature->op, model, hone_json_get(json, "shape"),
                      hone_json_get(json, "tensors"), hone_json_get(json, "attributes"), most);
    cJSON_Delete(json);
    return rows;
}

cJSON *hone_store_kin(struct hone_store *store, const struct hone_problem *problem, int64_t model,
                      struct hone_error *err)
{
    return list_families(store, FAMILIES("1") " AND f.model_id = ?2 AND f.kin = " ASKED_KIN " LIMIT ?6", problem, model,
                         INT64_MAX, err);
}

/* A patch of nulls erases members. What is left can be compared as text, being in the order of the signature. */
cJSON *hone_store_cousins(struct hone_store *store, const struct hone_problem *problem, int64_t model,
                          struct hone_error *err)
{
    const struct hone_operation *signature = problem->signature;
    cJSON *json = hone_problem_to_json(problem), *erasure = cJSON_CreateObject();
    cJSON_AddNullToObject(erasure, HONE_UNALIGNED);
    for (size_t i = 0; i < signature->attribute_count; i++)
        if (signature->attribute_rules[i].incidental)
            cJSON_AddNullToObject(erasure, signature->attributes[i]->string);
    cJSON *rows = hone_sql_rows(&store->reader, err,
                                FAMILIES("0") " AND f.model_id = ?2 AND f.kin != " ASKED_KIN " AND p.tensors = ?4"
                                              " AND json_patch(p.attributes, ?6) = json_patch(?5, ?6)",
                                "tijjjj", signature->op, model, hone_json_get(json, "shape"),
                                hone_json_get(json, "tensors"), hone_json_get(json, "attributes"), erasure);
    cJSON_Delete(erasure);
    cJSON_Delete(json);
    return rows;
}

cJSON *hone_store_families(struct hone_store *store, const struct hone_problem *problem, int64_t model, int64_t most,
                           struct hone_error *err)
{
    return list_families(store, FAMILIES("f.kin = " ASKED_KIN) " ORDER BY 4 DESC, m.id = ?2 DESC, f.id DESC LIMIT ?6",
                         problem, model, most, err);
}

cJSON *hone_store_problem_at(struct hone_store *store, struct hone_site site, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err, "SELECT " PROBLEM_COLUMNS " FROM problems p WHERE id = ?", "i",
                        site.problem);
}

#include "daemon/miss_value.h"

#include <math.h>
#include <string.h>

#define LAUNCH_NS 2000

/* The share of a call that tuning is expected to save. A borrowed config has less to give, the nearer its source. */
#define DEFAULT_SAVING 0.5
#define BORROWED_SAVING 0.05
#define SAVING_PER_DISTANCE 0.05
#define MOST_BORROWED_SAVING 0.25

/* Round figures for one compute unit, in operations and bytes a ns. The last row serves any other type. */
static const struct unit {
    const char *type;
    double flops, bytes;
} units[] = { { "cpu", 50, 10 }, { "npu", 12000, 50 }, { "gpu", 150, 8 } };

/* A launch, and then the arithmetic or the memory traffic, whichever takes longer. */
static enum hone_status roofline_ns(const struct hone_pool *pool, const struct hone_problem *problem, double *ns,
                                    struct hone_error *err)
{
    struct hone_lineup lineup;
    const struct unit *unit = units;
    while (unit < units + HONE_COUNT(units) - 1 && strcmp(unit->type, pool->device.type) != 0)
        unit++;
    HONE_TRY(hone_op_config_filter(hone_pool_entry(pool, problem), problem, &pool->device, NULL, &lineup, err));
    *ns = LAUNCH_NS +
          fmax(lineup.flops / unit->flops, lineup.bytes / unit->bytes) / fmax(1, (double)pool->device.compute_units);
    return HONE_OK;
}

/* How much longer than its roofline the shape that lent the config takes; 1 if there is none, or it has no time. */
static double correction(const struct hone_pool *pool, const struct hone_operation *signature, const cJSON *answer)
{
    struct hone_problem problem;
    struct hone_error ignored;
    cJSON *source = cJSON_Duplicate(hone_json_get(answer, "from"), true);
    double measured = hone_json_number(source, "time_ns", 0), modelled;
    hone_json_put_copy(source, "tensors", hone_json_get(answer, "tensors"));
    bool known = measured > 0 && hone_problem_parse(signature, source, &problem, &ignored) == HONE_OK &&
                 roofline_ns(pool, &problem, &modelled, &ignored) == HONE_OK;
    cJSON_Delete(source);
    return known ? measured / modelled : 1;
}

enum hone_status hone_miss_value(const struct hone_pool *pool, const struct hone_problem *problem, const cJSON *answer,
                                 struct hone_miss_value *value, struct hone_error *err)
{
    double modelled, distance = hone_json_number(answer, "distance", 0);
    HONE_TRY(roofline_ns(pool, problem, &modelled, err));
    double saving = hone_json_is(answer, "match", "default")
                        ? DEFAULT_SAVING
                        : fmin(BORROWED_SAVING + SAVING_PER_DISTANCE * distance, MOST_BORROWED_SAVING);
    value->time_ns = fmin(modelled * correction(pool, problem->signature, answer), HONE_LONGEST_NS);
    value->saving_ns = value->time_ns * saving;
    return HONE_OK;
}

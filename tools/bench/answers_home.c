#include "tools/bench/answers_home.h"

#include "answers/question.h"
#include "answers/reader.h"
#include "core/random.h"
#include "core/space.h"
#include "core/stats.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_DRAWS 50

struct filling {
    struct home *home;
    struct hone_store *store;
    struct hone_pool pool;
    struct hone_problem problem;
    struct hone_space *space;
    struct hone_trial_place place;
    struct hone_trial_key key;
    uint64_t random;
};

static int random_size(uint64_t *random)
{
    return (int)exp2(4 + 9 * hone_random_unit(random));
}

struct shape random_shape(uint64_t *random)
{
    int m = random_size(random), n = random_size(random);
    return (struct shape){ m, n, random_size(random) };
}

cJSON *question_about(const char *device, struct shape shape)
{
    cJSON *params = cJSON_CreateObject(), *sizes = cJSON_AddObjectToObject(params, "shape");
    cJSON_AddStringToObject(params, "op", "gemm");
    cJSON_AddStringToObject(params, "device", device);
    cJSON_AddNumberToObject(sizes, "m", shape.m);
    cJSON_AddNumberToObject(sizes, "n", shape.n);
    cJSON_AddNumberToObject(sizes, "k", shape.k);
    return params;
}

double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof *values, hone_ascending);
    return values[(size_t)(fraction * (double)(count - 1))];
}

enum hone_status stop_daemon(struct hone_remote *remote, struct hone_error *err)
{
    cJSON *stopped = NULL;
    enum hone_status status = hone_remote_call(remote, "stop", NULL, &stopped, err);
    hone_remote_close(remote);
    if (status == HONE_OK)
        status = hone_remote_await_exit((pid_t)hone_json_number(stopped, "pid", 0), err);
    cJSON_Delete(stopped);
    return status;
}

/* Only a daemon can list the devices into a store. */
static enum hone_status create_store(struct hone_error *err)
{
    struct hone_remote remote = { 0 };
    cJSON *devices = NULL;
    HONE_TRY(hone_remote_open_or_launch(&remote, err));
    enum hone_status status = hone_remote_call(&remote, "devices", NULL, &devices, err);
    cJSON_Delete(devices);
    HONE_TRY(stop_daemon(&remote, err));
    return status;
}

static enum hone_status pose(struct filling *filling, struct shape shape, struct hone_error *err)
{
    cJSON *question = question_about(filling->home->device, shape);
    enum hone_status status = hone_problem_parse(filling->pool.entries->signature, question, &filling->problem, err);
    cJSON_Delete(question);
    return status;
}

/* The space is that of one shape, so at another its configs may all be invalid. */
static enum hone_status draw_config(struct filling *filling, struct hone_binding *binding, struct hone_error *err)
{
    const struct hone_operation *op = hone_space_operation(filling->space);
    struct hone_config config;
    HONE_TRY(hone_bind(binding, op, &filling->problem, &filling->pool.device, err));
    for (int draw = 0; draw < MOST_DRAWS && hone_space_sample(filling->space, &filling->random, &config); draw++) {
        for (size_t p = 0; p < op->param_count; p++)
            binding->slots[HONE_SLOT_PARAMS + p] = hone_space_values(filling->space, p).items[config.at[p]];
        if (hone_config_is_usable(binding, &filling->pool.device, err) == HONE_OK)
            return HONE_OK;
    }
    return hone_bind_default(binding, err);
}

static enum hone_status add_trial(struct filling *filling, double time_ns, struct hone_trial_row *row,
                                  struct hone_error *err)
{
    struct hone_outcome outcome = { .verified = HONE_VERIFIED_FULL, .samples = { 1, { time_ns } } };
    struct hone_binding binding;
    HONE_TRY(draw_config(filling, &binding, err));
    cJSON *config = hone_binding_config(&binding);
    char *text = cJSON_PrintUnformatted(config);
    filling->key.config = text;
    enum hone_status status =
        hone_store_add_trial(filling->store, &filling->place, &filling->key, &outcome, true, row, err);
    free(text);
    cJSON_Delete(config);
    return status;
}

/* The winner comes last. */
static enum hone_status add_answer(struct filling *filling, struct shape shape, size_t position, struct hone_error *err)
{
    static const cJSON no_result = { .type = cJSON_Object };
    double best_ns = 2000 + 1e-5 * shape.m * shape.n * shape.k;
    struct hone_trial_row row = { 0 };
    for (size_t rank = filling->home->trials_each; rank-- > 0;)
        HONE_TRY(add_trial(filling, best_ns * (1 + 0.01 * (double)rank), &row, err));
    struct hone_new_answer answer = { .trial = row.id, .time_ns = best_ns, .default_time_ns = 1.5 * best_ns };
    return hone_store_finish_problem(filling->store, &filling->place, (int64_t)position, &no_result, answer, err);
}

static enum hone_status fill(struct filling *filling, const cJSON *request, struct hone_error *err)
{
    struct home *home = filling->home;
    struct hone_new_job job = { "gemm/basic", home->device, .problems = (int64_t)home->count, .request = request };
    struct hone_lineup lineup;
    struct hone_space_options wide = HONE_WHOLE_SPACE;
    struct hone_binding binding;
    wide.name = "wide";
    HONE_TRY(hone_problem_parse(filling->pool.entries->signature, request, &filling->problem, err));
    HONE_TRY(
        hone_op_config_filter(filling->pool.entries, &filling->problem, &filling->pool.device, NULL, &lineup, err));
    const struct hone_operation *op = lineup.accepted.items[0];
    HONE_TRY(hone_bind(&binding, op, &filling->problem, &filling->pool.device, err));
    if (!(filling->space = hone_space_new(&binding, wide, err)))
        return hone_failure(err);
    hone_space_size(filling->space);
    HONE_TRY(hone_store_add_job(filling->store, &job, &filling->place.job, err));
    HONE_TRY(hone_store_device(filling->store, &filling->pool.device, &filling->place.device, err));
    HONE_TRY(hone_store_operation(filling->store, op, &filling->key.operation, err));
    for (size_t added = 0; added < home->count;) {
        int64_t latest = filling->place.problem, id;
        home->shapes[added] = random_shape(&filling->random);
        HONE_TRY(pose(filling, home->shapes[added], err));
        HONE_TRY(hone_store_problem(filling->store, &filling->problem, &id, err));
        if (id <= latest)
            continue;
        filling->place.problem = id;
        HONE_TRY(add_answer(filling, home->shapes[added], added, err));
        added++;
    }
    return hone_store_set_state(filling->store, filling->place.job, HONE_DONE, NULL, err);
}

enum hone_status fill_home(struct home *home, const char *folder, const char *name, struct hone_error *err)
{
    struct filling filling = { .home = home, .key.method = "invented", .random = home->count };
    struct hone_catalog catalog;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    setenv("HONE_HOME", path, true);
    if (!(home->shapes = calloc(home->count, sizeof *home->shapes)))
        return hone_no_memory(err);
    HONE_TRY(hone_paths_prepare(&home->paths, err));
    HONE_TRY(create_store(err));
    HONE_TRY(hone_reader_open(&catalog, home->paths.store, err));
    cJSON *request = question_about(home->device, (struct shape){ 1024, 1024, 1024 });
    enum hone_status status = hone_pool_open(&filling.pool, &catalog, request, err);
    if (status == HONE_OK)
        status = (filling.store = hone_store_open(home->paths.store, err)) ? fill(&filling, request, err)
                                                                           : hone_failure(err);
    hone_space_free(filling.space);
    hone_pool_clear(&filling.pool);
    hone_reader_close(&catalog);
    hone_store_close(filling.store);
    cJSON_Delete(request);
    return status;
}

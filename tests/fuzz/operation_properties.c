/* Follows an accepted operation as a job would: to the daemon and a worker, through its space, and into a plan. */
#include "core/command.h"
#include "core/plan_json.h"
#include "core/space.h"
#include "core/tiling_key.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define EACH_SIZE 24
#define SMALL_SPACE 512

static const struct hone_device_info device = { .id = "opencl:0",
                                                .backend = "opencl",
                                                .type = "gpu",
                                                .compute_units = 4,
                                                .max_work_group_size = 256,
                                                .local_mem_size = 1 << 15,
                                                .vector_width = 4,
                                                .memory_size = 1 << 30,
                                                .max_buffer_size = 1 << 28 };

static struct hone_operation *sent_on(const struct hone_operation *op)
{
    struct hone_error err;
    cJSON *document = fuzz_over_wire(op->document);
    struct hone_operation *received = hone_operation_parse(document, &err);
    fuzz_check(received, "an accepted operation is refused once it has been sent: %s", err.message);
    cJSON_Delete(document);
    return received;
}

static void check_tiling_key(const struct hone_binding *binding)
{
    const struct hone_operation *op = binding->op;
    struct hone_value decoded[HONE_MAX_PARAMS];
    struct hone_error err = { 0 };
    uint64_t key;
    if (!fuzz_accepts(hone_key_encode(op->params, op->param_count, binding->slots, &key, &err) == HONE_OK, &err))
        return;
    fuzz_check(hone_key_decode(op->params, op->param_count, key, decoded, &err) == HONE_OK, "%s", err.message);
    for (size_t p = 0; p < op->param_count; p++)
        fuzz_check(hone_value_equal(decoded[p], binding->slots[p]), "the key changes %s", op->params[p].name);
}

static void check_config(const struct hone_binding *binding)
{
    struct hone_binding received = *binding;
    struct hone_error err = { 0 };
    fuzz_check(hone_config_check(binding, HONE_WHOLE_SPACE.traits, &err) == HONE_OK,
               "the space gives a config that is %s", err.message);
    cJSON *sent = hone_binding_config(binding), *config = fuzz_over_wire(sent);
    fuzz_check(hone_bind_config(&received, config, &err) == HONE_OK, "a config is refused once sent: %s", err.message);
    for (size_t p = 0; p < binding->op->param_count; p++)
        fuzz_check(hone_value_equal(received.slots[p], binding->slots[p]), "sending changes the value of %s",
                   binding->op->params[p].name);
    cJSON_Delete(sent);
    cJSON_Delete(config);
    check_tiling_key(binding);
}

static void check_launch(const struct hone_binding *binding)
{
    struct hone_error err = { 0 };
    cJSON *words = cJSON_CreateArray(), *environment = cJSON_CreateObject(), *plan = NULL;
    for (enum hone_step step = 0; binding->op->command && step < HONE_STEP_COUNT; step++)
        fuzz_accepts(hone_command_resolve(binding, step, words, environment, &err) == HONE_OK, &err);
    if (binding->op->launches.count)
        fuzz_accepts((plan = hone_plan_to_json(binding, &err)), &err);
    cJSON_Delete(plan);
    cJSON_Delete(environment);
    cJSON_Delete(words);
}

/* Counting, walking and testing every point are three ways to one number. */
static void check_count(struct hone_space *space, size_t total)
{
    struct hone_config config = { 0 };
    size_t allowed = 0, walked = 0;
    for (size_t point = 0; point < total; point++) {
        for (size_t p = 0, rest = point; p < hone_space_operation(space)->param_count; p++) {
            config.at[p] = (uint32_t)(rest % hone_space_values(space, p).count);
            rest /= hone_space_values(space, p).count;
        }
        allowed += hone_space_allows(space, &config);
    }
    for (bool more = hone_space_first(space, &config); more; more = hone_space_next(space, &config))
        walked++;
    fuzz_check(walked == allowed || hone_space_gave_up(space), "%zu configs are walked, not %zu", walked, allowed);
    struct hone_space_size size = hone_space_size(space);
    fuzz_check(size.valid == (double)allowed || !size.exact, "%g configs are counted, not %zu", size.valid, allowed);
}

static void check_space(const struct hone_binding *binding)
{
    struct hone_error err = { 0 };
    struct hone_config config;
    struct hone_space *space = hone_space_new(binding, HONE_WHOLE_SPACE, &err);
    double total = 1;
    if (!fuzz_accepts(space, &err))
        return;
    for (size_t p = 0; p < binding->op->param_count; p++)
        total *= hone_space_values(space, p).count;
    if (total <= SMALL_SPACE)
        check_count(space, (size_t)total);
    if (hone_space_default(space, &config)) {
        check_config(hone_space_bind(space, &config));
        check_launch(hone_space_bind(space, &config));
    }
    hone_space_free(space);
}

static void check_problem(const struct hone_operation *op)
{
    struct hone_error err = { 0 };
    struct hone_problem problem;
    struct hone_binding binding;
    cJSON *json = cJSON_CreateObject(), *shape = cJSON_AddObjectToObject(json, "shape");
    for (size_t i = 0; i < op->shape_count; i++)
        cJSON_AddNumberToObject(shape, op->shape[i], EACH_SIZE);
    fuzz_check(hone_problem_parse(op, json, &problem, &err) == HONE_OK, "its own sizes are refused: %s", err.message);
    if (fuzz_accepts(hone_bind(&binding, op, &problem, &device, &err) == HONE_OK, &err))
        check_space(&binding);
    cJSON_Delete(json);
}

void fuzz_check_operation(const struct hone_operation *op)
{
    struct hone_operation *in_daemon = sent_on(op), *in_worker = sent_on(in_daemon);
    fuzz_check(strcmp(in_daemon->identity.text, in_worker->identity.text) == 0, "sending changes its identity");
    check_problem(in_daemon);
    hone_operation_free(in_worker);
    hone_operation_free(in_daemon);
}

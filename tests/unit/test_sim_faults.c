/* A simulated device that is made to go wrong, and what the checks then say. */
#include "backends/runner.h"
#include "backends/sim/arithmetic.h"
#include "backends/sim/sim.h"
#include "ops/builtin.h"
#include "tests/support/test.h"

#include <sys/mman.h>
#include <unistd.h>

/* Zeroes a 16-bit element of one argument, for the length of a launch or after it. */
static struct fault {
    size_t position, index;
    bool during;
} fault;

static const struct hone_device_calls *sound;
static struct hone_memory *victim;

static struct hone_program *build(struct hone_device *device, const struct hone_binding *config, const char *source,
                                  const struct hone_plan *plan, struct hone_memory *const *buffers,
                                  struct hone_outcome *outcome)
{
    victim = buffers[fault.position];
    return sound->build(device, config, source, plan, buffers, outcome);
}

static bool launch(struct hone_device *device, struct hone_program *program, double *ns, struct hone_outcome *outcome)
{
    uint16_t zero = 0, saved;
    size_t offset = fault.index * sizeof zero;
    struct hone_error err;
    assert_int_equal(sound->read(device, victim, offset, &saved, sizeof saved, &err), HONE_OK);
    if (fault.during)
        sound->write(device, victim, offset, &zero, sizeof zero, &err);
    bool ran = sound->launch(device, program, ns, outcome);
    sound->write(device, victim, offset, fault.during ? &saved : &zero, sizeof zero, &err);
    return ran;
}

static const struct hone_outcome *check(const char *dtype, size_t m, size_t n, size_t k, struct fault chosen)
{
    static struct hone_outcome outcome;
    static struct hone_device_calls faulty;
    const struct hone_operation *op = hone_builtin_signature("gemm/basic", "sim");
    const char *config = "{'l1_m': 64, 'l1_n': 64, 'l1_k': 256, 'l0_k': 128, 'swizzle_offset': 3, 'swizzle_dir': 0}";
    const char *json = format("{'shape': {'m': %zu, 'n': %zu, 'k': %zu}, 'tensors': {'A': '%s', 'B': '%s', 'C': '%s'}}",
                              m, n, k, dtype, dtype, dtype);
    struct hone_worker worker = { .socket = -1, .shared_fd = memfd_create("test", MFD_CLOEXEC) };
    struct hone_device_info info;
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_chip chip;
    struct hone_error err;

    assert_int_equal(hone_chip_load("910b2", &chip, &err), HONE_OK);
    struct hone_device *device = hone_sim_open(&chip, &worker, &err);
    faulty = *(sound = device->calls);
    faulty.build = build;
    faulty.launch = launch;
    device->calls = &faulty;
    fault = chosen;
    outcome = (struct hone_outcome){ 0 };

    void *runner = hone_runner_open(device, &info, &err);
    if (hone_problem_parse(op, parse_json(quoted(json)), &problem, &err) != HONE_OK ||
        hone_bind(&binding, op, &problem, &info, &err) != HONE_OK ||
        hone_bind_config(&binding, parse_json(quoted(config)), &err) != HONE_OK ||
        hone_runner_load(runner, &binding, &err) != HONE_OK ||
        hone_runner_reference(runner, &binding, &outcome, &err) != HONE_OK ||
        hone_runner_check(runner, &binding, &outcome, &err) != HONE_OK)
        give_up("%s", err.message);
    hone_runner_close(runner);
    close(worker.shared_fd);
    return &outcome;
}

static void assert_wrong(const struct hone_outcome *outcome, const char *part)
{
    assert_int_equal(outcome->status, HONE_TRIAL_WRONG);
    assert_contains(outcome->message, part);
}

static void a_sampled_check_catches_damage_in_its_windows(void **state)
{
    const size_t side = 5001, k = 99, last = side - 1, middle = 2304;
    const size_t damaged[] = { 0, last, last * side, last * side + last, middle * side + middle, middle * side + last };
    for (size_t i = 0; i < HONE_COUNT(damaged); i++)
        assert_wrong(check("fp16", side, side, k, (struct fault){ HONE_GEMM_C, damaged[i], false }),
                     format("C[%zu] is 0", damaged[i]));
    assert_wrong(check("fp16", side, side, k, (struct fault){ HONE_GEMM_B, k * side - 1, true }),
                 "96 of 9216 elements differ");
    assert_wrong(check("fp16", side, side, k, (struct fault){ HONE_GEMM_A, 5, false }), "read-only input 'A': A[5]");

    struct fault elsewhere = { HONE_GEMM_C, 1000 * side + 1000, false };
    assert_int_equal(check("fp16", side, side, k, elsewhere)->verified, HONE_VERIFIED_SAMPLED);
}

static void one_lost_term_shows_in_16_bit_outputs(void **state)
{
    assert_wrong(check("fp16", 1, 8, 200000, (struct fault){ HONE_GEMM_A, 199999, true }), "within 0.25");
    assert_wrong(check("bf16", 1, 32, 8192, (struct fault){ HONE_GEMM_A, 8191, true }), "within 0.25");
}

static void a_step_cannot_leave_its_memory(void **state)
{
    static uint16_t from[32 * 32], to[32 * 32];
    const struct hone_matrix tile = { { HONE_FP16, HONE_ZN }, 32, 32 };
    const struct hone_sim_buffer memories[HONE_SIM_MEMORY_COUNT] = {
        [HONE_IN_L1] = { from, sizeof from }, [HONE_IN_L0A] = { to, sizeof to }
    };
    struct hone_step step = { .rows = 32,
                              .cols = 32,
                              .in = { { .memory = HONE_IN_L1, .matrix = tile } },
                              .out = { .memory = HONE_IN_L0A, .offset = 2, .matrix = tile } };
    struct hone_error err;
    assert_int_equal(hone_sim_carry_out(&step, memories, NULL, &err), HONE_DEVICE);
    assert_contains(err.message, "does not fit L0A");
    step.out.offset = 0;
    step.in[0].row = 1;
    assert_int_equal(hone_sim_carry_out(&step, memories, NULL, &err), HONE_DEVICE);
    assert_contains(err.message, "32x32 in L1");
}

static void device_memory_is_bounded(void **state)
{
    struct hone_chip chip;
    struct hone_error err;
    assert_int_equal(hone_chip_load("910b2", &chip, &err), HONE_OK);
    chip.hbm_bytes = 1000;
    struct hone_device *device = hone_sim_open(&chip, NULL, &err);
    struct hone_memory *memory = device->calls->allocate(device, 600, &err);
    assert_null(device->calls->allocate(device, 600, &err));
    assert_int_equal(device->calls->write(device, memory, 599, "ab", 2, &err), HONE_DEVICE);
    device->calls->release(memory);
    assert_non_null(memory = device->calls->allocate(device, 1000, &err));
    device->calls->release(memory);
    device->calls->close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sampled_check_catches_damage_in_its_windows),
        cmocka_unit_test(one_lost_term_shows_in_16_bit_outputs),
        cmocka_unit_test(a_step_cannot_leave_its_memory),
        cmocka_unit_test(device_memory_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}

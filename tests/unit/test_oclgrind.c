/* Tests under Oclgrind can fail: each planted fault gives the right result, and must be reported all the same. */
#include "tests/support/home.h"
#include "tests/support/test_device.h"

static struct test_device device;

/* Reverses each group of 8 through local memory. */
static const char source[] = "kernel void run(global float *out, global const float *src, global float *spare, int n)\n"
                             "{\n"
                             "    local float tile[8];\n"
                             "    const int i = get_global_id(0), lane = get_local_id(0);\n"
                             "    tile[lane] = src[i];\n"
                             "    if (FAULT != 1) barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    const float other = tile[7 - lane];\n"
                             "    spare[FAULT == 2 ? lane : FAULT == 3 ? i + 1 : i] = other;\n"
                             "    if (FAULT == 4) spare[i] = src[i + 1];\n"
                             "    if (FAULT == 5) spare[i] = src[i - 1];\n"
                             "    if (FAULT == 6) spare[i] = tile[lane + 1];\n"
                             "    if (FAULT == 7 && lane < 4) barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    out[i] = src[i];\n"
                             "}\n";

static const char *fault_of(int planted)
{
    cJSON *operation = parse_json(
        quoted("{'kind': 'planted', 'shape': ['n'], 'params': {'FAULT': {'range': [0, 7]}},"
               " 'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write', 'expect': 'src[i]'},"
               "          {'name': 'src', 'dtype': 'fp32', 'size': 'n', 'access': 'read'},"
               "          {'name': 'spare', 'dtype': 'fp32', 'size': 'n', 'access': 'workspace'},"
               "          {'name': 'count', 'dtype': 'int32', 'value': 'n'}],"
               " 'launches': [{'kernel': 'run', 'global': ['n'], 'local': [8]}]}"));
    cJSON_AddStringToObject(operation, "source_text", source);
    test_device_load(&device, operation, parse_json(quoted("{'shape': {'n': 16}}")));
    return test_device_fault(&device, parse_json(format("{\"FAULT\": %d}", planted)));
}

static void planted_faults_are_reported(void **state)
{
    static const char *const reports[] = {
        [1] = "data race at local memory",
        [2] = "data race at global memory",
        [3] = "Invalid write of size 4 at global memory",
        [4] = "Invalid read of size 4 at global memory",
        [5] = "Invalid read of size 4 at global memory",
        [6] = "Invalid read of size 4 at local memory",
        [7] = "divergence",
    };
    test_device_open(&device, OCLGRIND_GPU);
    assert_string_equal(device.info.type, "gpu");
    assert_string_equal(fault_of(0), "");
    for (int planted = 1; planted < (int)HONE_COUNT(reports); planted++)
        assert_contains(fault_of(planted), reports[planted]);
    assert_string_equal(fault_of(0), "");
}

static void it_can_stand_for_a_cpu(void **state)
{
    test_device_open(&device, OCLGRIND_CPU);
    assert_string_equal(device.info.type, "cpu");
    assert_string_equal(fault_of(0), "");
    assert_contains(fault_of(4), "Invalid read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        device_test(planted_faults_are_reported),
        device_test(it_can_stand_for_a_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

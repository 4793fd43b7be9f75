/* What OpenCL's specification lets a driver say, and PoCL does not. These functions stand in for the loader's. */
#include "backends/opencl/driver.h"
#include "tests/support/test.h"

#include <CL/cl_ext.h>

#define PLATFORMS 3

/* Each platform lists one device or fails. A handle is the address of its platform's entry. */
static struct driver {
    cl_int platforms_code, devices_codes[PLATFORMS];
    cl_uint platform_count;
    const char *name, *version;
    cl_device_info lacking;
    cl_ulong start, end;
    cl_context_properties context_platform;
} driver;

static cl_int give(const void *value, size_t length, size_t room, void *out, size_t *size)
{
    if (out && room < length)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, length);
    if (size)
        *size = length;
    return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    for (cl_uint i = 0; i < driver.platform_count; i++)
        platforms[i] = (cl_platform_id)&driver.devices_codes[i];
    *count = driver.platform_count;
    return driver.platforms_code;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count)
{
    *devices = (cl_device_id)platform;
    *count = 1;
    return *(const cl_int *)platform;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void *out, size_t *size)
{
    return give(driver.version, strlen(driver.version) + 1, room, out, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *out, size_t *size)
{
    if (what == CL_DEVICE_NAME)
        return give(driver.name, strlen(driver.name) + 1, room, out, size);
    if (what == CL_DEVICE_PLATFORM)
        return give(&device, sizeof(cl_platform_id), room, out, size);
    return what == driver.lacking ? give(&(cl_bool){ CL_FALSE }, sizeof(cl_bool), room, out, size) : CL_INVALID_VALUE;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *code)
{
    driver.context_platform = properties && properties[0] == CL_CONTEXT_PLATFORM ? properties[1] : 0;
    *code = CL_INVALID_PROPERTY;
    return NULL;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void *out, size_t *size)
{
    return give(what == CL_PROFILING_COMMAND_START ? &driver.start : &driver.end, sizeof(cl_ulong), room, out, size);
}

static int reset(void **state)
{
    driver = (struct driver){ .platform_count = PLATFORMS, .name = "Card", .version = "OpenCL 3.0 Made up" };
    return 0;
}

/* The devices as JSON, or why there are none. */
static const char *listed(void)
{
    struct hone_error err;
    cJSON *devices = keep_json(cJSON_CreateArray());
    return hone_opencl_list(devices, &err) == HONE_OK ? print_json(devices) : format("%s", err.message);
}

static const char *refusal_of(const char *id)
{
    struct hone_error err;
    assert_null(hone_opencl_open(id, NULL, &err));
    return format("%s", err.message);
}

static void empty_and_broken_lists_are_told_apart(void **state)
{
    driver.devices_codes[0] = CL_OUT_OF_RESOURCES;
    driver.devices_codes[1] = CL_DEVICE_NOT_FOUND;
    assert_contains(listed(), "opencl:0");
    assert_lacks(listed(), "opencl:1");
    driver.platform_count = 2;
    assert_contains(listed(), "cannot list its devices (CL_OUT_OF_RESOURCES)");
    driver.devices_codes[0] = CL_DEVICE_NOT_FOUND;
    assert_contains(listed(), "no installed OpenCL platform has a device");
    driver.platform_count = 0;
    assert_contains(listed(), "no OpenCL platform is installed");
    driver.platforms_code = CL_PLATFORM_NOT_FOUND_KHR;
    assert_contains(listed(), "no OpenCL platform is installed");
    driver.platforms_code = CL_OUT_OF_HOST_MEMORY;
    assert_contains(listed(), "cannot list the OpenCL platforms: CL_OUT_OF_HOST_MEMORY");
}

static void a_long_string_keeps_its_start(void **state)
{
    driver.name = format("  Card %05000d", 0);
    driver.version = format("OpenCL 3.0 %05000d", 0);
    assert_contains(listed(), "\"name\":\"Card 000");
    assert_contains(listed(), "\"fingerprint\":\"OpenCL 3.0 000");
}

static void a_device_that_could_run_nothing_is_listed_but_refused(void **state)
{
    static const struct {
        const char *version;
        cl_device_info lacking;
        const char *refusal;
    } cases[] = {
        { "OpenCL 1.1 Old", 0, "its driver has OpenCL 1.1, and hone needs 1.2" },
        { "OpenCL 1.0", 0, "its driver has OpenCL 1.0," },
        { "OpenCL 1.2 ", CL_DEVICE_AVAILABLE, "not available" },
        { "OpenCL 2.1 New", CL_DEVICE_COMPILER_AVAILABLE, "no compiler" },
        { "", CL_DEVICE_ENDIAN_LITTLE, "big-endian" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        driver.version = cases[i].version;
        driver.lacking = cases[i].lacking;
        assert_contains(listed(), "opencl:2");
        assert_contains(refusal_of("opencl:2"), cases[i].refusal);
    }
}

static void a_context_is_asked_of_the_devices_own_platform(void **state)
{
    assert_contains(refusal_of("opencl:1"), "CL_INVALID_PROPERTY");
    assert_int_equal(driver.context_platform, (cl_context_properties)&driver.devices_codes[1]);
}

static void a_clock_may_wrap_but_not_run_backwards(void **state)
{
    struct hone_outcome outcome = { 0 };
    double ns = 0;
    driver.start = CL_ULONG_MAX - 9;
    driver.end = 20;
    assert_true(hone_opencl_add_elapsed(NULL, NULL, &ns, &outcome) && ns == 30);
    driver.start = 21;
    assert_false(hone_opencl_add_elapsed(NULL, NULL, &ns, &outcome));
    assert_contains(outcome.message, "ended before it began");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(empty_and_broken_lists_are_told_apart, reset),
        cmocka_unit_test_setup(a_long_string_keeps_its_start, reset),
        cmocka_unit_test_setup(a_device_that_could_run_nothing_is_listed_but_refused, reset),
        cmocka_unit_test_setup(a_context_is_asked_of_the_devices_own_platform, reset),
        cmocka_unit_test_setup(a_clock_may_wrap_but_not_run_backwards, reset),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}

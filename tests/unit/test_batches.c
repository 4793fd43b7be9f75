/* Configs that share a program, on PoCL, and the cap on the compiler's cache. */
#include "backends/opencl/driver.h"
#include "backends/opencl/opencl.h"
#include "backends/opencl/variants.h"
#include "daemon/build_cache.h"
#include "tests/support/home.h"

#include <sys/time.h>
#include <unistd.h>

/* Everything that a source can declare at file scope, and a macro that it defines only for some configs. */
static const char source[] = "#ifndef BIAS\n#define BIAS 0\n#endif\n"
                             "#if P == 1\n#define ONLY_ONE\n#endif\n"
                             "typedef struct pair { int a, b; } pair_t;\n"
                             "enum colour { RED = P, GREEN };\n"
                             "constant int table[2] = { P, 2 * P }, other = 7; /* int fake(void); */\n"
                             "static inline int helper(pair_t p) { return p.a + p.b; } // \"{\n"
                             "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run(global int *out) {\n"
                             "    pair_t p = { table[1], GREEN };\n"
                             "    *out = helper(p) + other + BIAS;\n"
                             "#ifdef ONLY_ONE\n    *out += 1000;\n#endif\n"
                             "}\n";

static int run_variant(struct opencl_device *opencl, const struct cached_build *build)
{
    cl_int code, result = 0;
    cl_kernel kernel = hone_opencl_kernel(build, "run", &code);
    cl_mem out = clCreateBuffer(opencl->context, CL_MEM_READ_WRITE, sizeof result, NULL, NULL);
    assert_int_equal(code, CL_SUCCESS);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    clEnqueueNDRangeKernel(opencl->queue, kernel, 1, NULL, &(size_t){ 1 }, &(size_t){ 1 }, 0, NULL, NULL);
    clEnqueueReadBuffer(opencl->queue, out, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    clReleaseMemObject(out);
    clReleaseKernel(kernel);
    return result;
}

static void variants_see_nothing_of_each_other(void **state)
{
    struct hone_error err;
    struct hone_outcome outcome = { 0 };
    const char *texts[3];
    for (int p = 1; p <= 3; p++)
        texts[p - 1] = format("#define P %d\n%s", p, source);
    struct hone_device *device = hone_opencl_open("opencl:0", NULL, &err);
    char *joined = hone_variants_join(texts, HONE_COUNT(texts));
    const struct cached_build *build =
        device && joined ? hone_opencl_program(opencl_of(device), joined, "-DBIAS=100", &outcome) : NULL;
    free(joined);
    if (!build)
        give_up("no joint program: %s", outcome.message);
    for (size_t v = 0; v < HONE_COUNT(texts); v++) {
        struct cached_build variant = { .program = build->program, .batched = true, .variant = v };
        assert_int_equal(run_variant(opencl_of(device), &variant), 3 * (v + 1) + 1 + 7 + 100 + (v == 0 ? 1000 : 0));
    }
    device->calls->close(device);
}

static void what_cannot_be_kept_apart_is_not_joined(void **state)
{
    static const char *const unsafe[] = {
        "#include <other.h>\n",
        "constant int id = __COUNTER__;\n",
        "#ifndef helper\nint helper(void) { return 1; }\n#endif\n",
        "#pragma clang optimize off\n",
        "#pragma clang fp contract(off)\nvoid loop(void) {}\n",
        "#pragma OPENCL FP_CONTRACT OFF\n",
        "_Pragma(\"STDC FP_CONTRACT OFF\")\n",
        "#pragma pack(1)\n",
    };
    for (size_t i = 0; i < HONE_COUNT(unsafe); i++)
        assert_null(hone_variants_join((const char *[]){ unsafe[i], unsafe[i] }, 2));
    char *joined = hone_variants_join((const char *[]){ "#pragma clang loop unroll(full)\n", "" }, 2);
    assert_non_null(joined);
    free(joined);
}

static void the_cache_drops_its_oldest_programs(void **state)
{
    char *half_mib = kept_memory((512 << 10) + 1);
    memset(half_mib, 'x', 512 << 10);
    half_mib[512 << 10] = '\0';
    for (int age = 0; age < 4; age++) {
        const char *path = format("cache/pocl/A%d/HASH/run/kernel.so", age);
        write_file(path, half_mib);
        assert_int_equal(utimes(path, (struct timeval[2]){ { 1000 - age, 0 }, { 1000 - age, 0 } }), 0);
    }
    hone_build_cache_set_size(1 << 20);
    hone_build_cache_trim("cache");
    for (int age = 0; age < 4; age++)
        assert_int_equal(access(format("cache/pocl/A%d/HASH", age), F_OK) == 0, age < 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variants_see_nothing_of_each_other),
        cmocka_unit_test(what_cannot_be_kept_apart_is_not_joined),
        home_test(the_cache_drops_its_oldest_programs),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}

/* hone_enqueue() on a program's own queue and buffers. */
#include "tests/support/library.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>

#define N 64

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static struct hone_launcher *launcher;
static cl_mem made[16];
static size_t made_count;
static int builds;

/* Counts the library's builds on their way to the driver. */
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void(CL_CALLBACK *notify)(cl_program, void *), void *data)
{
    __typeof__(clBuildProgram) *real = dlsym(RTLD_NEXT, "clBuildProgram");
    builds++;
    return real(program, count, devices, options, notify, data);
}

static void open_queue(cl_command_queue_properties properties)
{
    cl_platform_id platform;
    assert_int_equal(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), CL_SUCCESS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, properties, NULL);
    assert_non_null(launcher = hone_launcher_open(queue, &fault));
    builds = 0;
}

static int teardown(void **state)
{
    hone_launcher_close(launcher);
    launcher = NULL;
    clFinish(queue);
    while (made_count > 0)
        clReleaseMemObject(made[--made_count]);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return library_teardown(state);
}

static cl_mem buffer(cl_mem_flags flags, size_t count, void *host)
{
    return made[made_count++] = clCreateBuffer(context, flags, count * sizeof(cl_int), host, NULL);
}

static void enqueue(const struct hone_query *asked, int64_t n, cl_mem out, cl_mem src, cl_event *done)
{
    if (!hone_enqueue(launcher, asked, &n, (struct hone_buffer[]){ { "SRC", src }, { "out", out } }, 2, done, &fault))
        give_up("%s", fault.message);
}

static cl_int element(cl_mem memory, size_t at)
{
    cl_int value = -1;
    assert_int_equal(
        clEnqueueReadBuffer(queue, memory, CL_TRUE, at * sizeof value, sizeof value, &value, 0, NULL, NULL),
        CL_SUCCESS);
    return value;
}

/* Adds the sum of `src` to each element, by way of two views of a workspace, one of which must start as zeros. */
static const char sum_source[] =
    "kernel void gather(global int *src, global int *copy, global int *sum, local int *own) {\n"
    "    own[0] = copy[get_global_id(0)] = src[get_global_id(0)];\n"
    "    atomic_add(sum, own[0]);\n"
    "}\n"
    "kernel void spread(global int *sum, global int *copy, global int *out, int scale) {\n"
    "    out[get_global_id(0)] = copy[get_global_id(0)] + scale * sum[0];\n"
    "}\n";
static const char sum_members[] =
    "'args': [{'name': 'out', 'dtype': 'int32', 'size': 'n', 'access': 'write', 'expect': 'src[i] + sum(src)'},"
    " {'name': 'src', 'dtype': 'int32', 'size': 'n', 'access': 'read', 'fill': 'i'},"
    " {'name': 'copy', 'dtype': 'int32', 'size': 'n', 'access': 'workspace'},"
    " {'name': 'total', 'dtype': 'int32', 'size': 1, 'access': 'workspace', 'storage': 'copy',"
    "  'offset': 'round_up(n, 1024)', 'fill': 0},"
    " {'name': 'own', 'dtype': 'int32', 'size': 1, 'access': 'local'},"
    " {'name': 'scale', 'dtype': 'int32', 'value': 1}],"
    "'launches': [{'kernel': 'gather', 'global': ['n'], 'local': [1], 'args': ['src', 'copy', 'total', 'own']},"
    " {'kernel': 'spread', 'global': ['n'], 'local': [1], 'args': ['total', 'copy', 'out', 'scale']}]";

static void run_in_order(cl_command_queue_properties properties)
{
    write_operation(sum_source, sum_members);
    tune_mine(0, "n=64");
    expect_hone(0, "stop");
    open_queue(properties);
    const struct hone_query *mine = prepare(client, "mine", "n", NULL);
    cl_mem first = buffer(0, 5000, NULL), second = buffer(0, 5000, NULL), third = buffer(0, 5000, NULL);
    for (cl_int n = 8; n < 1200; n = 2 * n + 1) {
        cl_event done, gate = clCreateUserEvent(context, NULL);
        clEnqueueFillBuffer(queue, first, &(cl_int){ 1 }, sizeof n, 0, 5000 * sizeof n, 1, &gate, NULL);
        enqueue(mine, n, second, first, NULL);
        enqueue(mine, n, third, second, &done);
        clSetUserEventStatus(gate, CL_COMPLETE);
        assert_int_equal(element(third, (size_t)n - 1), (n + 1) * (n + 1));
        assert_int_equal(clWaitForEvents(1, &done), CL_SUCCESS);
        clReleaseEvent(done);
        clReleaseEvent(gate);
    }
    assert_int_equal(builds, 1);
    assert_int_equal(miss_count("n", 17), 2);
}

/* No size but a small power of two is a pattern that OpenCL repeats. */
static void a_workspace_may_have_a_fill_that_varies(void **state)
{
    write_operation("kernel void run(global int *out, global int *src, global int *table) {\n"
                    "    out[get_global_id(0)] = src[get_global_id(0)] + table[get_global_id(0)]++;\n"
                    "}\n",
                    "'args': [{'name': 'out', 'dtype': 'int32', 'size': 'n', 'access': 'write'},"
                    " {'name': 'src', 'dtype': 'int32', 'size': 'n', 'access': 'read', 'fill': 0},"
                    " {'name': 'table', 'dtype': 'int32', 'size': 'n', 'access': 'workspace', 'fill': '3 * i + "
                    "1'}]," ITEM_PER_ELEMENT);
    tune_mine(0, "n=64");
    open_queue(0);
    const struct hone_query *mine = prepare(client, "mine", "n", NULL);
    cl_mem out = buffer(0, 100, NULL), zeros = buffer(CL_MEM_COPY_HOST_PTR, 100, kept_memory(100 * sizeof(cl_int)));
    for (cl_int n = 1; n < 100; n += n / 2 + 1) {
        enqueue(mine, n, out, zeros, NULL);
        assert_int_equal(element(out, (size_t)n - 1), 3 * n - 2);
    }
}

static void launches_share_a_workspace_and_shapes_a_build(void **state)
{
    run_in_order(0);
}

static void an_out_of_order_queue_keeps_runs_in_order(void **state)
{
    run_in_order(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void expressions_run_on_buffers_of_their_own_names(void **state)
{
    expect_hone(0, "devices");
    open_queue(0);
    cl_mem x = buffer(0, N, NULL), b = buffer(0, 8, NULL), y = buffer(0, N, NULL);
    clEnqueueFillBuffer(queue, x, &(float){ 3 }, sizeof(float), 0, N * sizeof(float), 0, NULL, NULL);
    clEnqueueFillBuffer(queue, b, &(float){ 5 }, sizeof(float), 0, 8 * sizeof(float), 0, NULL, NULL);
    static const struct {
        const char *expr;
        float result;
    } cases[] = { { "y=2*x+b", 11 }, { "y=x-b", -2 }, { "y = (2 * x) + b", 11 } };
    struct hone_buffer buffers[] = { { "y", y }, { "b", b }, { "x", x } };
    const char *more = "{'tensors': {'b': 'fp32:row_vector'}, 'attributes': {'expr': '%s'}}";
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        const struct hone_query *fused = prepare(client, "elementwise/fused", "rows cols", format(more, cases[i].expr));
        if (!hone_enqueue(launcher, fused, SIZES(N / 8, 8), buffers, 3, NULL, &fault))
            give_up("%s", fault.message);
        assert_memory_equal(&(cl_int){ element(y, N - 1) }, &cases[i].result, sizeof(float));
    }
    assert_int_equal(builds, 2);
    assert_int_equal(cJSON_GetArraySize(json_at(hone_json("misses"), "misses")), 2);
    const struct hone_query *bad = prepare(client, "elementwise/fused", "rows cols", format(more, "y=b+*x"));
    expect_fault(hone_enqueue(launcher, bad, SIZES(1, 8), buffers, 3, NULL, &fault), HONE_FAULT_INVALID, "column 5");
}

/* Adds n to out[0] by a launch for each of its bits, so each shape has a specialisation key of its own. */
static void write_adder(void)
{
    const char *source = "", *launches = "";
    for (int bit = 1; bit <= 256; bit *= 2) {
        source = format("%skernel void add%d(global int *out) { out[0] += %d; }\n", source, bit, bit);
        launches = format("%s%s{'kernel': 'add%d', 'global': [1], 'local': [1], 'when': 'n & %d != 0'}", launches,
                          bit > 1 ? "," : "", bit, bit);
    }
    write_operation(source, format("'args': [{'name': 'out', 'dtype': 'int32', 'size': 1, 'access': 'read_write',"
                                   " 'fill': 0}], 'launches': [%s]",
                                   launches));
}

struct share {
    const struct hone_query *query;
    struct hone_buffer out;
    bool failed;
};

/* More shapes than the launcher keeps builds for. */
static void *add_many_shapes(void *argument)
{
    struct share *share = argument;
    for (int64_t n = 1; n <= 300; n++)
        share->failed |= !hone_enqueue(launcher, share->query, &n, &share->out, 1, NULL, NULL);
    return NULL;
}

static void threads_share_a_launcher(void **state)
{
    pthread_t threads[3];
    struct share shares[3];
    write_adder();
    tune_mine(0, "n=1");
    open_queue(0);
    const struct hone_query *mine = prepare(client, "mine", "n", NULL);
    assert_string_not_equal(look_up(mine, SIZES(1))->specialisation_key, look_up(mine, SIZES(2))->specialisation_key);
    for (cl_int i = 0; i < 3; i++) {
        shares[i] = (struct share){ mine, { "out", buffer(CL_MEM_COPY_HOST_PTR, 1, &i) }, false };
        assert_int_equal(pthread_create(&threads[i], NULL, add_many_shapes, &shares[i]), 0);
    }
    for (cl_int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (cl_int i = 0; i < 3; i++) {
        assert_false(shares[i].failed);
        assert_int_equal(element(shares[i].out.memory, 0), i + 300 * 301 / 2);
    }
    assert_int_equal(builds, 1);
}

/* The kernel writes which config it is, so only the default passes tuning; the others are pinned. */
static void write_marker(void)
{
    write_operation("kernel void run(global int *out, global int *src) { out[get_global_id(0)] = MARK; }",
                    "'params': {'MARK': [1, 2, 3]}, " ITEM_PER_ELEMENT ","
                    "'args': [{'name': 'out', 'dtype': 'int32', 'size': 'n', 'access': 'write'},"
                    " {'name': 'src', 'dtype': 'int32', 'size': 'n', 'access': 'read'}]");
    tune_mine(0, "n=64 --param MARK=1");
}

static void new_winners_run_and_unaligned_buffers_get_their_own(void **state)
{
    static _Alignas(128) cl_int host[N + 1];
    write_marker();
    open_queue(0);
    const struct hone_query *mine = prepare(client, "mine", "n", NULL);
    cl_mem out = buffer(0, N, NULL), aligned = buffer(0, N, NULL), unaligned = buffer(CL_MEM_USE_HOST_PTR, N, host + 1);
    enqueue(mine, N, out, aligned, NULL);
    assert_int_equal(element(out, 0), 1);

    expect_hone(0, "pin mine n=64 --config MARK=2");
    enqueue(mine, N, out, aligned, NULL);
    assert_int_equal(element(out, 0), 2);
    enqueue(mine, N, out, unaligned, NULL);
    assert_int_equal(element(out, 0), 1);
    assert_string_equal(text_at(hone_json("misses"), "misses.0.attributes.unaligned"), "src");

    expect_hone(0, "pin mine n=64 unaligned=src --config MARK=3");
    enqueue(mine, N, out, unaligned, NULL);
    assert_int_equal(element(out, 0), 3);
    enqueue(mine, N, out, aligned, NULL);
    assert_int_equal(element(out, 0), 2);
    assert_int_equal(builds, 3);
}

static void refuse(const struct hone_query *asked, struct hone_buffer a, struct hone_buffer b, const char *text)
{
    expect_fault(hone_enqueue(launcher, asked, SIZES(N), (struct hone_buffer[]){ a, b }, 2, NULL, &fault),
                 HONE_FAULT_INVALID, text);
}

static void what_cannot_run_is_refused(void **state)
{
    write_marker();
    open_queue(0);
    const struct hone_query *mine = prepare(client, "mine", "n", NULL);
    struct hone_buffer out = { "out", buffer(0, N, NULL) }, src = { "src", buffer(0, N, NULL) };
    refuse(mine, out, (struct hone_buffer){ "src", buffer(0, N - 1, NULL) }, "252 bytes, but this shape needs 256");
    refuse(mine, (struct hone_buffer){ "out", buffer(CL_MEM_READ_ONLY, N, NULL) }, src, "CL_MEM_READ_ONLY");
    refuse(mine, out, (struct hone_buffer){ "source", src.memory }, "no input or output is called 'source'");
    refuse(mine, out, (struct hone_buffer){ "src", NULL }, "no buffer is given for src");
    refuse(mine, out, out, "two buffers are given for out");
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    made[made_count++] = clCreateBuffer(other, 0, N * sizeof(cl_int), NULL, NULL);
    clReleaseContext(other);
    refuse(mine, out, (struct hone_buffer){ "src", made[made_count - 1] }, "the queue's context");
    expect_fault(hone_enqueue(launcher, simulated, SIZES(N, N, N), NULL, 0, NULL, &fault), HONE_FAULT_UNSUPPORTED,
                 "not an OpenCL kernel");
    expect_fault(hone_launcher_open(NULL, &fault), HONE_FAULT_INVALID, "CL_INVALID_COMMAND_QUEUE");

    /* PoCL's other driver gives the daemon another device under the same id. */
    expect_hone(0, "stop");
    set_variable("POCL_DEVICES", "basic");
    expect_hone(0, "devices");
    refuse(mine, out, src, "but the queue's device is");
    assert_int_equal(builds, 0);
}

#define launcher_test(function) cmocka_unit_test_setup_teardown(function, library_setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        launcher_test(launches_share_a_workspace_and_shapes_a_build),
        launcher_test(a_workspace_may_have_a_fill_that_varies),
        launcher_test(an_out_of_order_queue_keeps_runs_in_order),
        launcher_test(expressions_run_on_buffers_of_their_own_names),
        launcher_test(threads_share_a_launcher),
        launcher_test(new_winners_run_and_unaligned_buffers_get_their_own),
        launcher_test(what_cannot_run_is_refused),
    };
    return cmocka_run_group_tests_name("libhone's launcher", tests, NULL, NULL);
}

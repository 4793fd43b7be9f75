/* What hone emit writes, run by examples/emit/run_plan.c, which is built with no part of hone. */
#include "tests/support/kernels.h"

#include <stdio.h>

#define COLUMNS " A=fp32:column B=fp32:column "

static void build_runner(void)
{
    write_file("run_plan.c", read_file(HONE_SOURCE_DIR "/examples/emit/run_plan.c"));
    write_file("build.sh", "cc run_plan.c $(pkg-config --cflags --libs libcjson OpenCL) -o run_plan");
    expect_exit(0, start("/bin/sh", "build.sh"));
}

/* Small whole numbers, whose sums of products are exact in any order. */
static const float *write_floats(const char *path, int count, int step)
{
    float *values = kept_memory(sizeof *values * (size_t)count);
    for (int i = 0; i < count; i++)
        values[i] = (float)(i * step % 11 - 5);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(values, sizeof *values, (size_t)count, file) != (size_t)count || fclose(file) != 0)
        give_up("cannot write %s", path);
    return values;
}

static const float *read_floats(const char *path, int count)
{
    float *values = kept_memory(sizeof *values * (size_t)(count + 1));
    FILE *file = fopen(path, "rb");
    if (!file)
        give_up("cannot read %s", path);
    size_t read = fread(values, sizeof *values, (size_t)count + 1, file);
    fclose(file);
    assert_int_equal(read, count);
    remove(path);
    return values;
}

/* Gives the plan that it ran. */
static const cJSON *expect_product(int m, int n, int k)
{
    const char *path = text_at(hone_json("emit gemm m=%d n=%d k=%d" COLUMNS "--out out", m, n, k), "files.1");
    const float *a = write_floats("a.bin", m * k, 3), *b = write_floats("b.bin", k * n, 7);
    expect_exit(0, start("/usr/bin/env", "./run_plan %s A=a.bin B=b.bin C=c.bin", path));
    const float *c = read_floats("c.bin", m * n);
    for (int at = 0; at < m * n; at++) {
        float sum = 0;
        for (int p = 0; p < k; p++)
            sum += a[p * m + at / n] * b[at % n * k + p];
        if (c[at] != sum)
            give_up("C[%d] is %g, not %g, with %s", at, c[at], sum, read_file(path));
    }
    return parse_json(read_file(path));
}

static void a_default_gemm_runs(void **state)
{
    build_runner();
    const cJSON *plan = expect_product(70, 75, 67);
    assert_string_equal(text_at(plan, "answer.match"), "default");
    assert_string_equal(text_at(plan, "answer.operation"), "packed");
}

static void a_gemm_with_workspace_runs_tuned_and_borrowed(void **state)
{
    build_runner();
    expect_hone(0, "tune gemm m=4 n=40 k=128" COLUMNS "--kernels skinny --trials 1 --param SPLIT_K=2 "
                   "--param COPY_LEFT=true");
    const cJSON *plan = expect_product(4, 40, 128);
    assert_string_equal(text_at(plan, "answer.match"), "exact");
    assert_int_equal(size_at(plan, "launches"), 3);
    assert_int_equal(integer_at(plan, "workspace_bytes"), (4 * 128 + 2 * 4 * 40) * sizeof(float));

    plan = expect_product(4, 43, 131);
    assert_string_equal(text_at(plan, "answer.match"), "nearest");
    assert_int_equal(integer_at(plan, "workspace_bytes"), (4 * 131 + 2 * 4 * 43) * sizeof(float));
    assert_contains(read_file("out/hone_gemm_basic.cl"), "borrowed from another shape");
}

static void an_expression_and_a_batch_with_an_epilogue_run(void **state)
{
    enum { ROWS = 3, COLS = 21, DEPTH = 2, LDA = 5, BATCH = 2 };
    build_runner();
    expect_hone(0, "emit elementwise/fused --expr y=2*x+b b=fp32:row_vector rows=%d cols=%d --out out", ROWS, COLS);
    assert_contains(read_file("out/hone_elementwise_fused.cl"), "expr='y = 2 * x + b'");
    const float *x = write_floats("x.bin", ROWS * COLS, 3), *bias = write_floats("bias.bin", COLS, 4);
    expect_exit(0, start("/usr/bin/env", "./run_plan out/hone_elementwise_fused.json x=x.bin b=bias.bin y=y.bin"));
    const float *y = read_floats("y.bin", ROWS * COLS);
    for (int i = 0; i < ROWS * COLS; i++)
        assert_float_equal(y[i], 2 * x[i] + bias[i % COLS], 0);

    expect_hone(0,
                "emit gemm/batched batch=%d m=%d n=%d k=%d lda=%d alpha=2 beta=-1 --epilogue relu(acc+bias) "
                "bias=fp32:row_vector --out out",
                BATCH, ROWS, COLS, DEPTH, LDA);
    const float *a = write_floats("a.bin", (BATCH * ROWS - 1) * LDA + DEPTH, 3);
    const float *b = write_floats("b.bin", BATCH * DEPTH * COLS, 7),
                *old = write_floats("c.bin", BATCH * ROWS * COLS, 5);
    expect_exit(0,
                start("/usr/bin/env", "./run_plan out/hone_gemm_batched.json A=a.bin B=b.bin C=c.bin bias=bias.bin"));
    const float *c = read_floats("c.bin", BATCH * ROWS * COLS);
    for (int at = 0; at < BATCH * ROWS * COLS; at++) {
        int row = at / COLS, col = at % COLS;
        float sum = bias[col] - old[at];
        for (int p = 0; p < DEPTH; p++)
            sum += 2 * a[row * LDA + p] * b[(row / ROWS * DEPTH + p) * COLS + col];
        assert_float_equal(c[at], sum > 0 ? sum : 0, 0);
    }
}

/* out[i] = SCALE * x[i] + y[i] + the sum of x, which is gathered in a workspace that must start with its fill. */
static void write_users_operation(void)
{
    write_file("include/fold.h",
               "#pragma once\n#define FOLD(tile) for (int j = 1; j < GROUP; j++) tile[0] += tile[j]\n");
    write_operation(
        "#include \"fold.h\"\n"
        "kernel void sum(global float *x, global int *total, local int *tile) {\n"
        "    tile[get_local_id(0)] = get_global_id(0) < LENGTH ? x[get_global_id(0)] : 0;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (get_local_id(0) == 0) { FOLD(tile); atomic_add(total, tile[0]); }\n"
        "}\n"
        "kernel void blend(global float *out, global float *x, global float *y, global int *total, float2 by) {\n"
        "    int i = get_global_id(0);\n"
        "    out[i] = SCALE * x[i] + by.y * y[i] + total[0] - START;\n"
        "}\n",
        "'options': ['-I', 'include', '-DSCALE=3'], 'params': {'GROUP': [4, 8]}, 'defines': {'START': 1000},"
        "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'},"
        "         {'name': 'x', 'dtype': 'fp32', 'size': 'n', 'access': 'read', 'storage': 'xy'},"
        "         {'name': 'y', 'dtype': 'fp32', 'size': 'n', 'access': 'read', 'storage': 'xy', 'offset': 1024},"
        "         {'name': 'total', 'dtype': 'int32', 'size': 1, 'access': 'workspace', 'fill': 1000},"
        "         {'name': 'tile', 'dtype': 'int32', 'size': 'GROUP', 'access': 'local'},"
        "         {'name': 'LENGTH', 'dtype': 'int32', 'value': 'n', 'specialisation': 'constexpr'},"
        "         {'name': 'by', 'dtype': 'fp32', 'lanes': 2, 'value': [0, 0.5]}],"
        "'launches': [{'kernel': 'sum', 'global': ['n'], 'local': ['GROUP'], 'args': ['x', 'LENGTH', 'total', 'tile']},"
        "             {'kernel': 'blend', 'global': ['n'], 'args': ['out', 'x', 'y', 'total', 'by']}]");
}

static void a_users_pinned_operation_runs_without_its_files(void **state)
{
    enum { LENGTH = 21 };
    build_runner();
    write_users_operation();
    expect_hone(0, "pin mine.json n=%d --config GROUP=8", LENGTH);
    assert_contains(expect_hone(0, "emit mine.json n=%d --out out", LENGTH)->err, "pinned");
    expect_hone(0, "stop");
    assert_int_equal(remove("include/fold.h") | remove("mine.cl") | remove("mine.json"), 0);
    assert_int_equal(integer_at(parse_json(read_file("out/hone_mine_basic.json")), "launches.0.global.0"), 24);

    const float *x = write_floats("x.bin", LENGTH, 3), *y = write_floats("y.bin", LENGTH, 4);
    expect_exit(0, start("/usr/bin/env", "./run_plan out/hone_mine_basic.json x=x.bin y=y.bin out=out.bin"));
    const float *out = read_floats("out.bin", LENGTH);
    float total = 0;
    for (int i = 0; i < LENGTH; i++)
        total += x[i];
    for (int i = 0; i < LENGTH; i++)
        assert_float_equal(out[i], 3 * x[i] + y[i] / 2 + total, 0);

    write_file("out/hone_mine_basic.cl", format("#error a long log %09000d\n", 0));
    assert_contains(expect_exit(1, start("/usr/bin/env", "./run_plan out/hone_mine_basic.json"))->err, "a long log");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_default_gemm_runs),
        home_test(a_gemm_with_workspace_runs_tuned_and_borrowed),
        home_test(an_expression_and_a_batch_with_an_epilogue_run),
        home_test(a_users_pinned_operation_runs_without_its_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

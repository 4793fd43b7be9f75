/* Seeded random GEMM calls, written in every format that a shapes file may have. */
#include "core/random.h"
#include "tests/support/shape_text.h"

#include <cblas.h>

#define LARGEST 3
#define CALLS 40

enum file_format { TABLE, JSON_LINES, ROCBLAS, HIPBLASLT, YAML, TUNABLEOP, CUTLASS, FORMATS };

static const struct {
    const char *own, *blas, *torch, *cutlass;
} dtypes[] = { { "fp16", "f16_r", "Half", "f16" }, { "bf16", "bf16_r", "BFloat16", "bf16" } };

struct call {
    int m, n, k, dtype, a_transposed, b_transposed;
};

static struct call draw(uint64_t *seed, int largest)
{
    int drawn[6];
    for (int i = 0; i < 6; i++)
        drawn[i] = i < 3 ? 1 + (int)hone_random_below(seed, (uint64_t)largest) : (int)hone_random_below(seed, 2);
    return (struct call){ drawn[0], drawn[1], drawn[2], drawn[3], drawn[4], drawn[5] };
}

static const char *write_call(enum file_format kind, struct call c, int count)
{
    const char *own = dtypes[c.dtype].own, *blas = dtypes[c.dtype].blas, *cutlass = dtypes[c.dtype].cutlass;
    const char *a = c.a_transposed ? "row" : "column", *b = c.b_transposed ? "row" : "column";
    char ta = "NT"[c.a_transposed], tb = "NT"[c.b_transposed];
    int lda = c.a_transposed ? c.k : c.m, ldb = c.b_transposed ? c.n : c.k;
    switch (kind) {
    case TABLE:
        return format("%d;%d;%d;%s:%s;%s:%s;%s:column;%d", c.m, c.n, c.k, own, a, own, b, own, count);
    case JSON_LINES:
        return quoted(format("{'m':%d,'n':%d,'k':%d,'A':'%s:%s','B':'%s:%s','C':'%s:column','weight':%d}", c.m, c.n,
                             c.k, own, a, own, b, own, count));
    case ROCBLAS:
        return format("%7d ./rocblas-bench -f gemm -r %s --transposeA %c --transposeB %c -m %d -n %d -k %d --lda %d "
                      "--ldb %d --ldc %d",
                      count, blas, ta, tb, c.m, c.n, c.k, lda, ldb, c.m);
    case HIPBLASLT:
        return format("%d\thipblaslt-bench -k %d -n %d -m %d --ldb %d --transB %c --transA %c --a_type %s --b_type %s "
                      "--d_type %s",
                      count, c.k, c.n, c.m, ldb, tb, ta, blas, blas, blas);
    case YAML:
        return format("- { function: matmul, M: %d, N: %d, K: %d, transA: %c, transB: %c, a_type: %s, b_type: %s, "
                      "c_type: %s, call_count: %d }",
                      c.m, c.n, c.k, ta, tb, blas, blas, blas, count);
    case TUNABLEOP:
        return format("%7d GemmTunableOp_%s_%c%c,%c%c_%d_%d_%d_ld_%d_%d_%d", count, dtypes[c.dtype].torch, ta, tb,
                      "nt"[c.a_transposed], "nt"[c.b_transposed], c.m, c.n, c.k, lda, ldb, c.m);
    default:
        return format("%d,gemm,%d,%d,%d,%s:%s,%s:%s,%s:column", count, c.m, c.n, c.k, cutlass, a, cutlass, b, cutlass);
    }
}

static char *write_calls(enum file_format kind, const struct call *calls, const int *counts, size_t length)
{
    char *text = format("%s", kind == TABLE     ? "m;n;k;A;B;C;weight\n"
                              : kind == CUTLASS ? "Problem,OperationKind,m,n,k,A,B,C\n"
                                                : "");
    for (size_t i = 0; i < length; i++)
        text = format("%s%s%s", text, write_call(kind, calls[i], counts[i]), i % 3 ? "\n" : "\r\n\n");
    return text;
}

static const cJSON *read_problems(const char *text, size_t *notes)
{
    struct hone_shapes shapes;
    struct hone_error err;
    if (hone_shapes_parse(text, "f", &gemm_variables, NULL, &shapes, &err) != HONE_OK)
        give_up("%s", err.message);
    *notes = shapes.note_count;
    return keep_json(shapes.problems);
}

static void every_format_gives_the_distinct_calls_in_order_with_their_counts(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 10; round++) {
        struct call calls[CALLS], distinct[CALLS];
        int counts[CALLS], totals[CALLS] = { 0 };
        size_t length = 0, notes;
        for (size_t i = 0, at; i < CALLS; i++) {
            calls[i] = distinct[length] = draw(&seed, 2);
            counts[i] = 1 + (int)hone_random_below(&seed, 50);
            for (at = 0; memcmp(&distinct[at], &calls[i], sizeof calls[i]) != 0;)
                at++;
            length += at == length;
            totals[at] += counts[i];
        }
        const cJSON *wanted = read_problems(write_calls(TABLE, distinct, totals, length), &notes);
        assert_int_equal(cJSON_GetArraySize(wanted), length);
        for (enum file_format kind = 0; kind < FORMATS; kind++) {
            const cJSON *problems = read_problems(write_calls(kind, calls, counts, CALLS), &notes);
            assert_int_equal(notes, kind != CUTLASS); /* of the repeats */
            assert_int_equal(cJSON_GetArraySize(problems), length);
            for (int i = 0; i < (int)length; i++) {
                const cJSON *got = cJSON_GetArrayItem(problems, i), *want = cJSON_GetArrayItem(wanted, i);
                assert_string_equal(print_json(json_at(got, "shape")), print_json(json_at(want, "shape")));
                assert_string_equal(print_json(json_at(got, "tensors")), print_json(json_at(want, "tensors")));
                assert_int_equal(hone_json_number(got, "weight", 1), kind == CUTLASS ? 1 : totals[i]);
            }
        }
        release_kept(NULL);
    }
}

static float element(const cJSON *problem, const char *name, const float *data, int row, int column, int rows,
                     int columns)
{
    bool by_row = strstr(text_at(problem, format("0.tensors.%s", name)), ":row");
    return data[by_row ? row * columns + column : column * rows + row];
}

static void the_problem_computes_what_blas_does_on_the_same_memory(void **state)
{
    float a[LARGEST * LARGEST], b[LARGEST * LARGEST], c[LARGEST * LARGEST];
    size_t notes;
    for (uint64_t round = 0, seed = 2; round < 100; round++) {
        struct call call = draw(&seed, LARGEST);
        for (size_t i = 0; i < HONE_COUNT(a); i++) {
            a[i] = (float)hone_random_below(&seed, 100);
            b[i] = (float)hone_random_below(&seed, 100);
        }
        cblas_sgemm(CblasColMajor, call.a_transposed ? CblasTrans : CblasNoTrans,
                    call.b_transposed ? CblasTrans : CblasNoTrans, call.m, call.n, call.k, 1, a,
                    call.a_transposed ? call.k : call.m, b, call.b_transposed ? call.n : call.k, 0, c, call.m);
        const cJSON *problem = read_problems(write_call(round % 2 ? ROCBLAS : TUNABLEOP, call, 1), &notes);
        int m = (int)integer_at(problem, "0.shape.m"), n = (int)integer_at(problem, "0.shape.n");
        int k = (int)integer_at(problem, "0.shape.k");
        for (int i = 0; i < m * n; i++) {
            float sum = 0;
            for (int j = 0; j < k; j++)
                sum += element(problem, "A", a, i / n, j, m, k) * element(problem, "B", b, j, i % n, k, n);
            assert_int_equal(sum, element(problem, "C", c, i / n, i % n, m, n));
        }
    }
}

static void damage_gives_problems_or_an_error_that_names_the_file(void **state)
{
    static const char debris[] = "\0\n\r\t \"'\\-_:;,#{}[]=09eT\xff";
    for (uint64_t round = 0, seed = 3; round < 7000; round++) {
        struct hone_shapes shapes;
        struct hone_error err;
        const struct call calls[] = { draw(&seed, 5000), draw(&seed, 5000) };
        char *text = write_calls(round % FORMATS, calls, (int[]){ 1, 2 }, HONE_COUNT(calls));
        for (size_t hits = 1 + round % 3, length = strlen(text); hits > 0; hits--) {
            size_t at = hone_random_below(&seed, length);
            text[at] = debris[hone_random_below(&seed, sizeof debris - 1)];
        }
        /* A copy, so that reading past a new end is caught. */
        if (hone_shapes_parse(format("%s", text), "f", &gemm_variables, NULL, &shapes, &err) == HONE_OK) {
            assert_in_range(cJSON_GetArraySize(keep_json(shapes.problems)), 1, 4);
        } else {
            assert_int_equal(err.code, HONE_INVALID);
            assert_memory_equal(err.message, "f:", 2);
        }
        release_kept(NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        shapes_test(every_format_gives_the_distinct_calls_in_order_with_their_counts),
        shapes_test(the_problem_computes_what_blas_does_on_the_same_memory),
        shapes_test(damage_gives_problems_or_an_error_that_names_the_file),
    };
    return cmocka_run_group_tests_name("shape properties", tests, NULL, NULL);
}

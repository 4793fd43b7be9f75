#include "proto/formats/shapes.h"
#include "proto/rpc.h"
#include "tests/support/test.h"

#define shapes_test(function) cmocka_unit_test_teardown(function, release_kept)

static const struct hone_variables gemm = { .items = { { "m", HONE_VARIABLE_SIZE },
                                                       { "n", HONE_VARIABLE_SIZE },
                                                       { "k", HONE_VARIABLE_SIZE },
                                                       { "A", HONE_VARIABLE_TENSOR },
                                                       { "B", HONE_VARIABLE_TENSOR } },
                                            .count = 5 };

/* The problems as "m=1 n=2 A=fp32 w2 | …", then any dropped columns; or the error. */
static const char *read_shapes(const char *text, const cJSON *fixed)
{
    struct hone_shapes shapes;
    struct hone_error err;
    const cJSON *problem;
    char summary[1024] = "";
    if (hone_shapes_parse(text, "f.csv", &gemm, fixed, &shapes, &err) != HONE_OK) {
        assert_int_equal(err.code, HONE_INVALID);
        return format("%s", err.message);
    }
    keep_json(shapes.problems);
    cJSON_ArrayForEach (problem, shapes.problems) {
        hone_append(summary, sizeof summary, "%s%s", summary[0] ? " | " : "",
                    hone_json_pairs(hone_json_get(problem, "shape")).text);
        if (hone_json_get(problem, "tensors"))
            hone_append(summary, sizeof summary, " %s", hone_json_pairs(hone_json_get(problem, "tensors")).text);
        if (hone_json_get(problem, "weight"))
            hone_append(summary, sizeof summary, " w%g", hone_json_number(problem, "weight", 0));
    }
    return shapes.dropped[0] ? format("%s (dropped %s)", summary, shapes.dropped) : format("%s", summary);
}

static void spellings_of_one_table_agree(void **state)
{
    static const char *const files[] = {
        "m,n,A\n1024,2,fp32:row\n3,4,\n",
        "m;n;A\r\n1024;2;fp32:row\r\n3;4;\r\n",
        "m\tn\tA\r1024\t2\tfp32:row\r3\t4",
        " M , N , a \n 1024 , 2 , fp32:row \n\n,,\n   \n3,4\n\n",
        "\"m\",\"n\",\"A\"\n\"1,024\",\" 2\",\"fp32:row\"\n\"3\",\"4\",\"\"\n",
        "Layers of our model; sizes m, n\n2024\n\nm,n,A\n1024.0,2.00,fp32:row\n03,4e0,\n",
        "sep=;\nm;n;A;\n1024,0;2;fp32:row;\n3;4;;\n",
        "# n,m and a \"stray quote\nm,n,A\n# 7,7\n1024,2,fp32:row # big, slow\n3,4 # small\n",
        "# m,n,A\n1024,2,fp32:row\n3,4,\n",
        ",m,n,A\n0,1024,2,fp32:row\n1,3,4,\n",
        "m,n,A\n1024,2,fp32:row\nm,n,A\n3,4,\n",
    };
    for (size_t i = 0; i < HONE_COUNT(files); i++)
        assert_string_equal(read_shapes(files[i], NULL), "m=1024 n=2 A=fp32:row | m=3 n=4");
}

static void weights_are_optional(void **state)
{
    assert_string_equal(read_shapes("m,Weight\n1,2.5\n2,\n", NULL), "m=1 w2.5 | m=2");
    assert_string_equal(read_shapes("m;weight\n1;0,125\n", NULL), "m=1 w0.125");
}

static void other_columns_are_dropped_by_name(void **state)
{
    assert_string_equal(read_shapes("#,layer,m,note\n1,conv #1,8,\"two\nlines, too\"\n2,fc,9,\n", NULL),
                        "m=8 | m=9 (dropped #, layer, note)");
}

static void arguments_override_columns_in_any_case(void **state)
{
    struct hone_error err;
    cJSON *fixed = parse_json("{}");
    assert_int_equal(hone_variable_assign(fixed, &gemm, "N=064", &err), HONE_OK);
    assert_int_equal(hone_variable_assign(fixed, &gemm, "a=fp16", &err), HONE_OK);
    assert_string_equal(read_shapes("m,n,A\n1,batch,fp32\n2,,\n", fixed), "n=64 m=1 A=fp16 | n=64 m=2 A=fp16");
}

static void errors_name_the_line_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "", "f.csv: no header" },
        { "1,2,3\n", "f.csv: no header; a line must name the columns (m, n, k, A, B)" },
        { "m,n\n\n", "no problems" },
        { "title\nm,n,M\n1,2,3\n", "f.csv:2: there are two columns for 'm'" },
        { "m,n\r\n\r\n1,0\r\n", "f.csv:3: n=0: a size cannot be zero" },
        { "m,note\n1,\"a\nb\"\n-2,\n", "f.csv:4: m=-2: a size cannot be negative" },
        { "m,n\n1,2.5\n", "f.csv:2: n=2.5: a size must be a whole number" },
        { "m;n\n1.000;2\n", "m=1.000: a size must be a whole number, written without separators" },
        { "m;n\n1,024;2\n", "without separators" },
        { "m,n\n1,024,2\n", "f.csv:2: 3 cells, but the header has 2" },
        { "m,n\n1\n", "f.csv:2: 'n' has no value" },
        { "m,n\n1,0x10\n", "decimal number" },
        { "m,n\n1,9007199254740993\n", "too large" },
        { "m,n\n#DIV/0!,1\n", "f.csv:2: m=#DIV/0!" },
        { "m,A\n1,#N/A\n", "f.csv:2: A=#N/A: unknown dtype" },
        { "m,A\n1,fp32:colum\n", "did you mean 'column'?" },
        { "m,weight\n1,0\n", "f.csv:2: weight=0: a weight must be a positive number" },
        { "m,n\n1,\"2\n3,4\n", "f.csv:2: a quote is never closed" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(read_shapes(cases[i][0], NULL), cases[i][1]);
}

static void assignments_are_checked(void **state)
{
    static const char *const cases[][2] = {
        { "M=2", "'m' is given twice" }, { "n", "not NAME=VALUE" }, { "=3", "not NAME=VALUE" },
        { "n=", "has no value" },        { "n=big", "decimal" },    { "n=1e999", "too large" },
    };
    struct hone_error err;
    cJSON *problem = parse_json("{}");
    assert_int_equal(hone_variable_assign(problem, &gemm, "m=1", &err), HONE_OK);
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_int_equal(hone_variable_assign(problem, &gemm, cases[i][0], &err), HONE_INVALID);
        assert_contains(err.message, cases[i][1]);
    }
}

static void the_number_of_rows_is_limited(void **state)
{
    struct hone_shapes shapes;
    struct hone_error err;
    size_t lines = HONE_MAX_PROBLEMS + 2;
    char *text = kept_memory(2 * lines + 1);
    for (size_t i = 0; i < lines; i++) {
        text[2 * i] = i == 0 ? 'm' : '7';
        text[2 * i + 1] = '\n';
    }
    assert_contains(read_shapes(text, NULL), "f.csv:100002: more than 100000 problems");
    text[2 * (lines - 1)] = '\0';
    assert_int_equal(hone_shapes_parse(text, "f.csv", &gemm, NULL, &shapes, &err), HONE_OK);
    assert_int_equal(cJSON_GetArraySize(keep_json(shapes.problems)), HONE_MAX_PROBLEMS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        shapes_test(spellings_of_one_table_agree),       shapes_test(weights_are_optional),
        shapes_test(other_columns_are_dropped_by_name),  shapes_test(arguments_override_columns_in_any_case),
        shapes_test(errors_name_the_line_and_the_cause), shapes_test(assignments_are_checked),
        shapes_test(the_number_of_rows_is_limited),
    };
    return cmocka_run_group_tests_name("shapes", tests, NULL, NULL);
}

#include "proto/rpc.h"
#include "tests/support/shape_text.h"

#include <stdio.h>

static const char *read_shapes(const char *text, const char *pairs)
{
    return describe_shapes(text, &gemm_variables, pairs);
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
    assert_string_equal(read_shapes(",m\nfc,8\nTotal,8\n", NULL),
                        "m=8\nf.csv:3: skipped, since it is labelled as a total");
}

static void arguments_override_columns_in_any_case(void **state)
{
    assert_string_equal(read_shapes("m,n,A\n1,batch,fp32\n2,,\n", "N=064 a=fp16"), "n=64 m=1 A=fp16 | n=64 m=2 A=fp16");
}

static void a_dtype_alone_keeps_the_files_layout(void **state)
{
    static const char file[] = "m,A\n1,fp32:column\n2,\n3,e4m3:row\n";
    assert_string_equal(read_shapes(file, "A=fp16"), "m=1 A=fp16:column | m=2 A=fp16 | m=3 A=fp16:row");
    assert_string_equal(read_shapes(file, "A=fp16:zN"), "m=1 A=fp16:zN | m=2 A=fp16:zN | m=3 A=fp16:zN");
}

static void repeats_add_to_the_weight_of_the_first(void **state)
{
    assert_string_equal(
        read_shapes("m,A,weight\n64,fp32:row,\n8,fp32:row,\n064,Float:ROW,2.5\n64,fp32:column,\n64.0,fp32:row,\n",
                    NULL),
        "m=64 A=fp32:row w4.5 | m=8 A=fp32:row | m=64 A=fp32:column\n"
        "f.csv:4: the same problem as line 2, so it adds to that one's weight (likewise line 6)");
    assert_contains(read_shapes("m,n\n1,2\n1,3\n", "n=5"), "n=5 m=1 w2\n");
    assert_string_equal(read_shapes("m\n100000000000000\n100000000000001\n", NULL),
                        "m=100000000000000 | m=100000000000001");
}

static void mstuners_rows_are_kernels_and_not_calls(void **state)
{
    assert_string_equal(read_shapes("task_duration(us),m\n2.5,16\n2.7,16\n", NULL), "m=16 (dropped task_duration(us))");
}

static void a_column_of_commands_does_not_make_a_log(void **state)
{
    assert_string_equal(read_shapes("m , n,k,how\n1,2,3,rocblas-bench -f gemm -m 9 -n 9 -k 9\n", NULL),
                        "m=1 n=2 k=3 (dropped how)");
    assert_string_equal(read_shapes(quoted("[{'m':1,'n':2,'k':3,'how':'rocblas-bench -f gemm -m 9 -n 9 -k 9'}]"), NULL),
                        "m=1 n=2 k=3 (dropped how)");
    assert_string_equal(
        read_shapes(quoted("{\n 'how': 'rocblas-bench -m 9 -n 9 -k 9',\n 'm': 1, 'n': 2, 'k': 3\n}"), NULL),
        "m=1 n=2 k=3 (dropped how)");
    assert_contains(read_shapes(quoted("{'epoch': 1}\nrocblas-bench -f gemm -m 9 -n 8 -k 7\n"), NULL), "m=9 n=8 k=7");
}

static void spellings_of_json_agree(void **state)
{
    static const char *const files[] = {
        "{'m':1024,'n':2,'k':3,'A':'fp32:row'}\n{'m':4,'n':5,'k':6,'weight':2}",
        "# layers\r\n\r\n{'M':1024.0,'N':'2','K':3,'a':'fp32:row'}\r\n{'m':4,'n':5,'k':6,'A':null,'Weight':2}\r\n",
        "{'shape':{'m':1024,'n':2,'k':3},'tensors':{'A':'fp32:row'}}\n{'shape':{'m':4,'n':5,'k':6},'weight':2}\n",
        "[\n  {\n    'm': 1024, 'n': 2, 'k': 3,\n    'A': 'fp32:row'\n  },\n  {'m':4,'n':5,'k':6,'weight':2}\n]\n",
    };
    for (size_t i = 0; i < HONE_COUNT(files); i++)
        assert_string_equal(read_shapes(quoted(files[i]), NULL), "m=1024 n=2 k=3 A=fp32:row | m=4 n=5 k=6 w2");
    assert_contains(read_shapes(quoted("{'id':1,'m':1,'n':2}\n{'id':2,'n':2,'m':1,'k':8}"), "k=3"),
                    "k=3 m=1 n=2 w2 (dropped id)\n");
}

static void json_errors_name_the_line(void **state)
{
    static const char *const cases[][2] = {
        { "{'m':1,'n':1}", "f.csv:3: 'k' has no value" },
        { "{'m':1,'n':1,\n'k':1.5}", "f.csv:3: k=1.5: a size must be a whole number" },
        { "{'m':1,'n':1,'k':true}", "f.csv:3: k=true" },
        { "{'m':1,'n':1,'k':9007199254740993}", "too large" },
        { "{'m':1,'n':1,'k':1,'shape':{'M':2}}", "f.csv:3: 'm' is given twice" },
        { "{'m':1,'n':1,'k':1,'attributes':{'causal':true}}", "f.csv:3: attributes: the operation has no 'causal'" },
        { "{'shape':[1,2,3]}", "f.csv:3: 'shape' must be an object" },
        { "{'m':1,'n':1,'k':1\n{'m':2,'n':1,'k':1}", "f.csv:3: the object that starts here is not valid JSON" },
        { "7,8,9", "f.csv:3: not a JSON object" },
        { "[{'m':1,'n':1,'k':1},", "f.csv:3: the file ends before" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(read_shapes(quoted(format("{'m':5,\r\n'n':5,'k':5}\r%s", cases[i][0])), NULL), cases[i][1]);
}

static void errors_name_the_line_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "", "f.csv: no header" },
        { "1,2,3\n", "f.csv: no header; a line must name the columns (m, n, k, A, B, C)" },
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
    assert_int_equal(hone_variable_assign(problem, &gemm_variables, "m=1", &err), HONE_OK);
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_int_equal(hone_variable_assign(problem, &gemm_variables, cases[i][0], &err), HONE_INVALID);
        assert_contains(err.message, cases[i][1]);
    }
}

static void the_number_of_problems_is_limited(void **state)
{
    struct hone_shapes shapes;
    struct hone_error err;
    char *text = kept_memory((size_t)8 * (HONE_MAX_PROBLEMS + 2)), *end = stpcpy(text, "m\n");
    for (int m = 1; m <= HONE_MAX_PROBLEMS; m++)
        end += sprintf(end, "%d\n", m);
    sprintf(end, "%d\n", HONE_MAX_PROBLEMS + 1);
    assert_contains(read_shapes(text, NULL), "f.csv:100002: more than 100000 problems");
    sprintf(end, "%d\n", HONE_MAX_PROBLEMS);
    assert_int_equal(hone_shapes_parse(text, "f.csv", &gemm_variables, NULL, &shapes, &err), HONE_OK);
    assert_int_equal(cJSON_GetArraySize(keep_json(shapes.problems)), HONE_MAX_PROBLEMS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        shapes_test(spellings_of_one_table_agree),
        shapes_test(weights_are_optional),
        shapes_test(other_columns_are_dropped_by_name),
        shapes_test(arguments_override_columns_in_any_case),
        shapes_test(errors_name_the_line_and_the_cause),
        shapes_test(assignments_are_checked),
        shapes_test(the_number_of_problems_is_limited),
        shapes_test(a_dtype_alone_keeps_the_files_layout),
        shapes_test(repeats_add_to_the_weight_of_the_first),
        shapes_test(mstuners_rows_are_kernels_and_not_calls),
        shapes_test(a_column_of_commands_does_not_make_a_log),
        shapes_test(spellings_of_json_agree),
        shapes_test(json_errors_name_the_line),
    };
    return cmocka_run_group_tests_name("shapes", tests, NULL, NULL);
}

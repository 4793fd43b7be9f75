#include "tests/support/shape_text.h"

#define SIZES " -m 3 -n 5 -k 7"
#define ROCBLAS "./rocblas-bench -f gemm" SIZES
#define HIPBLASLT "hipblaslt-bench" SIZES
#define NN(dtype) "m=3 n=5 k=7 A=" dtype ":column B=" dtype ":column C=" dtype ":column"
#define CUTLASS "Problem,Provider,OperationKind,Operation,gemm_kind,m,n,k,A,B,C,D,beta,batch_count,Runtime\n"

static const char *read_log(const char *text)
{
    return describe_shapes(text, &gemm_variables, NULL);
}

static void spellings_of_one_call_agree(void **state)
{
    static const char *const files[] = {
        "/opt/rocm/bin/rocblas-bench -f gemm_ex --transposeA T --transposeB N -m 3 -n 5 -k 7 --alpha 1 --a_type f16_r "
        "--lda 7 --b_type f16_r --ldb 7 --beta 0 --c_type f32_r --ldc 3 --d_type f32_r --ldd 3 --compute_type f32_r "
        "--algo 0 --solution_index -12 --flags 0\n",
        "[rank2]: rocblas-bench --function=gemm_ex --transposeA=C --sizem=3 --sizen=5 --sizek=7 -r h --d_type s >> out",
        "# tried -m 9\r\nrocblas-bench \\\r\n  -f gemm_ex --transposeA t \\\r\n  -r f16_r" SIZES
        " --c_type s # -m 9\r\n",
        "      1 hipblaslt-bench --api_method c  -m 3 -n 5 -k 7 --lda 0  --stride_a 0 --alpha 1.000000 --beta 0.000000 "
        "--transA T --batch_count 1 --scaleA 0  --c_type f16_r --d_type f32_r --bias_type f32_r --any_stride "
        "--compute_type c_f32_r --activation_type none \n",
        HIPBLASLT "\n  --transA T\n  --d_type f32_r\n",
        "- { rocblas_function: \"rocblas_gemm_ex_64\", a_type: \"f16_r\", b_type: \"f16_r\", d_type: \"f32_r\", "
        "transA: 'T', transB: 'N', M: 3, N: 5, K: 7, alpha: 1.0, lda: 7, flags: none, call_count: 1 }\n",
        "- { function: matmul, M: 3, N: 5, K: 7, transA: T, bias_vector: false, d_type: f32_r }",
        CUTLASS "1,CUTLASS,gemm,first,universal,3,5,7,f16:row,f16:column,void:row,f32:column,0,1,0.5\n"
                "1,cuBLAS,gemm,second,universal,3,5,7,f16:row,f16:column,void:row,f32:column,0.0,1.0,0.4\n",
        "CSV Results:\n\nOPERATIONKIND;K;N;M;C;B;A\ngemm;7;5;3;f32:column;f16:column;f16:row\n;;;;;;\n",
    };
    for (size_t i = 0; i < HONE_COUNT(files); i++)
        assert_string_equal(read_log(files[i]), "m=3 n=5 k=7 A=fp16:row B=fp16:column C=fp32:column");
}

static void tunableop_files_are_read_tuned_or_not(void **state)
{
    static const char *const files[] = {
        "GemmTunableOp_BFloat16_NT,nt_3_5_7\n",
        "Validator,PT_VERSION,2.6.0\r\nGemmTunableOp_BFloat16_NT,nt_3_5_7_ld_3_5_3,Gemm_Rocblas_-17,0.01\r\n",
        "\"Validator\";\"X\";\"1\"\n\"GemmStridedBatchedTunableOp_BFloat16_NT\";\"nt_3_5_7_B_1_ld_3_5_3\";\"Default\"",
    };
    for (size_t i = 0; i < HONE_COUNT(files); i++)
        assert_string_equal(read_log(files[i]), "m=3 n=5 k=7 A=bf16:column B=bf16:row C=bf16:column");
}

static void each_program_has_its_own_default_precision(void **state)
{
    assert_string_equal(read_log(ROCBLAS "\n" HIPBLASLT "\n- { rocblas_function: rocblas_dgemm, M: 3, N: 5, K: 7 }"),
                        NN("fp32") " | " NN("fp16") " | " NN("fp64"));
}

static void what_a_problem_leaves_out_is_noted_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        { "  2 " ROCBLAS " --batch_count 6", NN("fp32") " w12\nf.csv:2: batch_count=6 is read as 6 single products" },
        { "GemmStridedBatchedTunableOp_Half_NN,nn_3_5_7_B_4_ld_3_7_3", NN("fp16") " w4\nf.csv:2: batch_count=4" },
        { ROCBLAS " --lda 8", NN("fp32") "\nf.csv:2: lda=8 is read as 3" },
        { ROCBLAS " --transposeB T --ldb 7", "\nf.csv:2: ldb=7 is read as 5" },
        { HIPBLASLT " --ldc 3 --ldd 4", "\nf.csv:2: ldd=4 is read as 3" },
        { ROCBLAS " --alpha -1", "\nf.csv:2: alpha=-1 is read as 1" },
        { ROCBLAS " --beta nan", "\nf.csv:2: beta=nan is read as 0" },
        { ROCBLAS " --math_mode 1", "\nf.csv:2: ignoring the compute type xf32_r" },
        { "GemmTunableOp_tf32_NN,nn_3_5_7", NN("fp32") "\nf.csv:2: ignoring the compute type tf32" },
        { HIPBLASLT " --bias_vector --rotating 0", "\nf.csv:2: only the product is read, without its bias_vector" },
        { HIPBLASLT " --activation_type gelu", "\nf.csv:2: only the product is read, without its activation_type" },
        { "GemmAndBiasTunableOp_float_NN,nn_3_5_7", "\nf.csv:2: only the product is read, without its bias" },
        { "m = 1, n = 2, k = 3\nrocblas-bench INFO: fine\n" ROCBLAS, "not a logged call (likewise line 3)" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(read_log(format("\n%s\n", cases[i][0])), cases[i][1]);
    assert_lacks(read_log("rocblas-bench -f gemm -m 3 -n 1 -k 7 --ldb 64 --ldc 64"), "f.csv");
}

static void calls_that_are_no_problem_are_skipped_or_else_refused(void **state)
{
    static const char *const cases[][2] = {
        { "rocblas-bench -f gemv -m 3 -n 5", "gemv is not a plain GEMM" },
        { "rocblas-bench -f gemmt -n 3 -k 5", "gemmt is not a plain GEMM" },
        { HIPBLASLT " -m 4 -n 4 -k 4 --grouped_gemm", "grouped_gemm is not a plain GEMM" },
        { "ScaledGemmTunableOp_Float8_e5m2_Float8_e5m2_Half_TN,tn_3_5_7_rw_0", "ScaledGemm is not a plain GEMM" },
        { HIPBLASLT " --b_type f8_r", "hone has no dtype f8_r, which B has" },
        { ROCBLAS " -r f32_c", "hone has no dtype f32_c, which A has" },
        { "GemmTunableOp_c10::complex<float>_NN,nn_3_5_7", "hone has no dtype c10::complex<float>" },
        { "rocblas-bench -f gemm -m 3 -n 0 -k 7", "n is 0" },
        { ROCBLAS " --batch_count 0", "batch_count is 0" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_contains(read_log(format(ROCBLAS "\n%s", cases[i][0])),
                        format(NN("fp32") "\nf.csv:2: skipped, since %s", cases[i][1]));
        assert_contains(read_log(cases[i][0]), "No line of the file gives a problem");
    }
    assert_string_equal(read_log(CUTLASS "1,CUTLASS,gemm,a,universal,3,5,7,s8:nk32,s8:row,s8:row,s8:row,0,1,1\n"
                                         "2,CUTLASS,gemm,b,planar_complex,3,5,7,f16:row,f16:row,f16:row,,0,1,1\n"
                                         "Problem,OperationKind,n,h,w,c,k\n1,conv2d,8,8,8,8,8\n"
                                         "OperationKind,m,n,k,A,B,C\ngemm,3,5,7,f64:column,f64:column,f64:column\n"),
                        NN("fp64") "\nf.csv:3: skipped, since planar_complex is not a plain GEMM (likewise line 5)"
                                   "\nf.csv:2: skipped, since hone has no layout nk32, which A has");
}

static void damaged_lines_are_errors(void **state)
{
    static const char *const cases[][2] = {
        { "rocblas-bench -f gemm -m 3 -n 5", "'k' has no value" },
        { "rocblas-bench -f gemm -m 3 -n -k 7", "n has no value" },
        { "rocblas-bench" SIZES, "the function is not named" },
        { "rocblas-bench -f gemm -m $M -n 5 -k 7", "m=$M: a size must be a decimal number" },
        { "rocblas-bench -f gemm -m -3 -n 5 -k 7", "m=-3: a size cannot be negative" },
        { ROCBLAS " ./rocblas-bench -f gemm -m 4", "m is given twice, as 3 and 4" },
        { ROCBLAS " --transposeB X", "transB is X, but must be N, T or C" },
        { ROCBLAS " --batch_count -2", "batch_count is -2, but must be a whole number" },
        { "- { rocblas_function: rocblas_sgemm, M: 3, N: 5, K: 7", "the line has no closing brace" },
        { "GemmTunableOp_Half_TN,nn_3_5_7", "the operator ends in TN" },
        { "GemmTunableOp_Half_NN,nn_3_5", "k has no value" },
        { "GemmTunableOp_Half_NN,nn_3_5_7_9", "the signature has an unknown part, '9'" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(read_log(format(HIPBLASLT " \\\n --transA T\n%s\n", cases[i][0])),
                        format("f.csv:3: %s", cases[i][1]));
    assert_contains(read_log(CUTLASS "1,CUTLASS,gemm,a,universal,3,5,7,f16:row,f1"), "f.csv:2: B must be a dtype and");
}

static void arguments_override_a_log_and_keep_its_transposes(void **state)
{
    assert_string_equal(describe_shapes(HIPBLASLT " --transA T --a_type f8_r --lda 7", &gemm_variables,
                                        "k=64 A=fp32 B=fp32 C=fp32:row"),
                        "k=64 m=3 n=5 C=fp32:row A=fp32:row B=fp32:column");
}

static void an_operation_takes_what_it_has_a_name_for(void **state)
{
    struct hone_variables variables = gemm_variables;
    hone_variables_add(&variables, "batch", HONE_VARIABLE_SIZE);
    hone_variables_add(&variables, "lda", HONE_VARIABLE_SIZE);
    hone_variables_add(&variables, "beta", HONE_VARIABLE_NUMBER);
    assert_string_equal(describe_shapes(ROCBLAS " --batch_count 6 --lda 8 --beta 0.5\n" ROCBLAS, &variables, NULL),
                        "m=3 n=5 k=7 batch=6 lda=8 A=fp32:column B=fp32:column C=fp32:column beta=0.5 | "
                        "m=3 n=5 k=7 batch=1 lda=3 A=fp32:column B=fp32:column C=fp32:column");
    variables.count = 3;
    assert_contains(describe_shapes(ROCBLAS, &variables, NULL), "m=3 n=5 k=7\nf.csv:1: ignoring A=fp32:column");
    variables.count = 2;
    assert_contains(describe_shapes(ROCBLAS, &variables, NULL), "f.csv:1: this is a GEMM call, but");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        shapes_test(spellings_of_one_call_agree),
        shapes_test(tunableop_files_are_read_tuned_or_not),
        shapes_test(each_program_has_its_own_default_precision),
        shapes_test(what_a_problem_leaves_out_is_noted_with_its_line),
        shapes_test(calls_that_are_no_problem_are_skipped_or_else_refused),
        shapes_test(damaged_lines_are_errors),
        shapes_test(arguments_override_a_log_and_keep_its_transposes),
        shapes_test(an_operation_takes_what_it_has_a_name_for),
    };
    return cmocka_run_group_tests_name("shape logs", tests, NULL, NULL);
}

#include "tests/support/process.h"

#include <stdio.h>

#define LOG                                                                                                            \
    "loading the model\n"                                                                                              \
    "      4 ./rocblas-bench -f gemm -r f32_r --transposeA T --transposeB N -m 48 -n 16 -k 32 --lda 32\n"              \
    "      9 ./rocblas-bench -f axpy -r f32_r -n 100\n"                                                                \
    "      2 hipblaslt-bench -m 16 -n 16 -k 64 --transB T --batch_count 3 --a_type f8_r --b_type f8_r\n"               \
    "      1 GemmTunableOp_Half_TN,tn_48_16_32\n"
#define BEST_OF_FILE "best gemm n=16 k=16 --shapes f.txt --device sim:910b2"
#define IN_FP16 "gemm --shapes calls.log A=fp16 B=fp16 C=fp16 --device sim:910b2 --json"

static void a_log_is_tuned_in_another_dtype_and_then_answered(void **state)
{
    write_file("calls.log", LOG);
    const struct process *tune = expect_hone(0, "tune " IN_FP16 " --trials 1");
    const cJSON *result = parse_json(tune->out);
    assert_int_equal(size_at(result, "results"), 2);
    assert_int_equal(integer_at(result, "results.0.shape.m"), 48);
    assert_string_equal(hone_json_pairs(json_at(result, "results.0.tensors")).text,
                        "A=fp16:row B=fp16:column C=fp16:column");
    assert_string_equal(text_at(result, "results.1.tensors.B"), "fp16:row");
    assert_string_equal(
        query("SELECT group_concat(value ->> 'weight') FROM job_requests, json_each(request, '$.problems')"), "5,6");

    const struct process *best = expect_hone(0, "best " IN_FP16);
    assert_contains(best->out, "\"exact\"");
    assert_lacks(best->out, "\"default\"");
    for (int i = 0; i < 2; i++) {
        const char *notes = (i ? best : tune)->err;
        assert_contains(notes, "calls.log:3: skipped, since axpy is not a plain GEMM");
        assert_contains(notes, "calls.log:4: batch_count=3 is read as 3 single products");
    }
}

static void write_bytes(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void files_are_read_in_the_encodings_of_windows(void **state)
{
    static const char little[] = "\xFF\xFE\xAC\x20\t\0m\0\r\0\n\0x\0\t\0"
                                 "7\0\r\0\n\0";
    static const char big[] = "\xFE\xFF\0m\0\n\0"
                              "7";
    static const char latin[] = "Gr\xF6\xDF"
                                "en\r\nm;L\xE4nge\r\n7;\xB5\r\n";
    write_bytes("f.txt", little, sizeof little - 1);
    assert_contains(expect_hone(0, BEST_OF_FILE)->err, "€");
    write_bytes("f.txt", big, sizeof big - 1);
    assert_contains(expect_hone(0, BEST_OF_FILE)->out, "m=7 ");
    write_bytes("f.txt", latin, sizeof latin - 1);
    assert_contains(expect_hone(0, BEST_OF_FILE)->out, "m=7 ");
    write_bytes("f.txt", big, sizeof big - 2);
    assert_contains(expect_hone(2, BEST_OF_FILE)->err, "f.txt: not a UTF-8 text file");
    write_bytes("f.txt", "\xFF\xFEm\0\0\0", 6);
    assert_contains(expect_hone(2, BEST_OF_FILE)->err, "f.txt: not a UTF-8 text file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_log_is_tuned_in_another_dtype_and_then_answered),
        home_test(files_are_read_in_the_encodings_of_windows),
    };
    return cmocka_run_group_tests_name("shape files", tests, NULL, NULL);
}

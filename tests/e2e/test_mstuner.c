/* msTuner's flags and its CSV file. */
#include "tests/support/jobs.h"

#include <sys/stat.h>
#include <unistd.h>

#define HEADER "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C"
#define SMALL " --m=24 --n=32 --k=64"
#define FP16_ROWS "fp16xRowMajor_fp16xRowMajor_fp16xRowMajor"

static int count_lines(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* The first line that has `part`, without its time. */
static const char *row_with(const char *csv, const char *part)
{
    assert_contains(csv, part);
    const char *line = strstr(csv, part);
    while (line > csv && line[-1] != '\n')
        line--;
    size_t id = strcspn(line, ",");
    const char *rest = line + id + 1 + strcspn(line + id + 1, ",");
    return format("%.*s%.*s", (int)id, line, (int)strcspn(rest, "\n"), rest);
}

/* "gemm/basic A=… B=… C=…; …" of a job with these flags. */
static const char *problems_of(const char *flags)
{
    const cJSON *answer, *results = json_at(hone_json("tune" SMALL " --trials 1 %s", flags), "results");
    const char *text = "";
    cJSON_ArrayForEach (answer, results)
        text = format("%s%s %s;", text, text_at(answer, "op"), hone_json_pairs(json_at(answer, "tensors")).text);
    return text;
}

static void its_command_line_gives_its_file(void **state)
{
    struct stat info;
    const struct process *tune = expect_hone(0, "tune --m=256 --n=512 --k=1024 --A=fp16:row --kernels=00_basic_matmul"
                                                " --group_count=128 --device=0 --output=out/results");
    const char *csv = read_file("out/results.csv");
    assert_contains(tune->out, "on sim:910b2 (simulated)");
    assert_contains(tune->err, "1701 rows to out/results.csv; its times are simulated");
    assert_memory_equal(csv, HEADER "\n", strlen(HEADER "\n"));
    assert_int_equal(count_lines(csv), 1 + 1701);
    assert_string_equal(row_with(csv, "_32x128x128_32x128x32_"),
                        "1,0,Gemm,catlass_gemm_00_basic_matmul_" FP16_ROWS "_32x128x128_32x128x32_swizzle3x0,"
                        "256,512,1024,fp16:row,fp16:row,fp16:row");
    assert_memory_equal(row_with(csv, "_64x128x128_64x128x64_"), "489,", 4);
    assert_contains(csv, format(",%.3f,0,Gemm,", (double)integer_at(job_trials(1), "0.time_ns") / 1000));
    assert_int_equal(stat("out/results.csv", &info), 0);
    assert_int_equal(info.st_mode & 0137, 0);

    expect_hone(0, "tune gemm m=256 n=512 k=1024 --device sim:910b2 --strategy exhaustive --output own.csv");
    assert_int_equal(count_lines(read_file("own.csv")), 1 + 1701);
    expect_hone(0, "watch 1 --output again.csv");
    assert_string_equal(read_file("again.csv"), csv);
}

static void no_op_means_every_subkind(void **state)
{
    const struct process *tune = expect_hone(0, "tune" SMALL " --group_count=4 --device=3 --trials 1 --output=all.csv");
    const char *csv = read_file("all.csv");
    assert_contains(tune->out, "6 problems of m=24 n=32 k=64 on sim:910b2 (simulated)");
    assert_contains(csv, HEADER ",element_size,group_count\n");
    assert_string_equal(row_with(csv, "12_quant"),
                        "5455,3,Gemm,catlass_gemm_12_quant_matmul_int8xColumnMajor_int8xColumnMajor_int32xRowMajor_"
                        "128x256x256_128x256x64_swizzle3x1,24,32,64,int8:column,int8:column,int32:row,,");
    assert_contains(row_with(csv, "27_matmul_gelu"), "fp16:row,fp16:row,fp32:row,4,");
    assert_contains(row_with(csv, "08_grouped"), "fp16:column,fp16:row,fp16:row,,4");
}

static void sizes_have_defaults_and_the_last_flag_wins(void **state)
{
    const cJSON *result = hone_json("tune --m=0 --m=16 --kernels=quant --kernels=catlass_gemm_00 --trials 1");
    assert_int_equal(size_at(result, "results"), 1);
    assert_string_equal(hone_json_pairs(json_at(result, "results.0.shape")).text, "m=16 n=512 k=1024");
    assert_string_equal(text_at(result, "results.0.operation"), "00_basic_matmul");

    long long job = submit("n=48 group_seed=5 --m=8 --k=32 --kernels=08 --group_count=2 --device sim:910b4 --trials 1");
    const cJSON *answer = json_at(hone_json("watch %lld", job), "results.0");
    assert_string_equal(text_at(answer, "device"), "sim:910b4");
    assert_int_equal(integer_at(answer, "shape.n"), 48);
    assert_string_equal(hone_json_pairs(json_at(answer, "attributes")).text, "group_count=2 group_seed=5");
}

static void tensors_filter_the_subkinds(void **state)
{
    const char *problems = problems_of("--A=int8:row --group_count=2");
    assert_contains(problems, "gemm/basic A=int8:row B=int8:row C=int32:row;");
    assert_contains(problems, "gemm/quant A=int8:row B=int8:column C=fp16:row;");
    assert_lacks(problems, "gelu");
    problems = problems_of("--B=bf16:zN --C=fp32:row --group_count=257");
    assert_contains(problems, "gemm/basic A=bf16:row B=bf16:zN C=fp32:row;");
    assert_contains(problems, "gemm/gelu A=bf16:row B=bf16:zN C=bf16:row;");
    assert_lacks(problems, "quant");
    assert_lacks(problems, "gemm/grouped ");
    assert_string_equal(problems_of("gemm/quant --C=int32:column"),
                        "gemm/quant A=int8:column B=int8:column C=fp16:column;");
    expect_hone(0, "tune" SMALL " --kernels=00 --A=u8:padding_row_major --B=u8:nZ --trials 1 --output=u8");
    assert_contains(read_file("u8.csv"), "_uint8xPaddingRowMajor_uint8xnZ_int32xRowMajor_");
}

static void bad_flags_start_no_job(void **state)
{
    static const char *const cases[][2] = {
        { "--m=0", "from 1 to 4294967295" },
        { "--k=4294967296", "from 1 to 4294967295" },
        { "--group_count=65536", "from 1 to 65535" },
        { "--kernels=a-b", "letters, digits and underscores" },
        { "--kernels=nothing", "they are 00_basic_matmul, 02_grouped_matmul_slice_m" },
        { "--kernels=padding_ab", "both A and B need repacking" },
        { "--A=fp64:row", "fp16, bf16, fp32, int8, u8" },
        { "--A=fp16:diagonal", "--A: " },
        { "--A=fp16:row --B=bf16:row", "do not go together" },
        { "--kernels=quant --C=fp16:row", "intermediate, which is int32" },
        { "--kernels=gelu --accu_dtype=fp16", "use fp32" },
        { "gemm m=8 --m=8", "given twice" },
        { "gemm A=fp16 --A=fp16", "given twice" },
        { "--output=folder.csv", "it is a directory" },
        { "--output=link.csv", "it is a symbolic link" },
        { "--output=folder.csv/file/below", "Not a directory" },
        { "--trials 5", "an argument is missing" },
    };
    write_file("folder.csv/file", "kept");
    assert_int_equal(symlink("folder.csv/file", "link.csv"), 0);
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(expect_hone(2, "tune %s", cases[i][0])->err, cases[i][1]);
    assert_contains(expect_hone(2, "submit --m=8 --output=later")->err, "hone watch JOB");
    assert_contains(expect_hone(2, "tune --A=fp64 --output=folder.csv/file")->err, "not supported");
    assert_int_equal(size_at(hone_json("jobs"), "jobs"), 0);
    assert_string_equal(read_file("folder.csv/file"), "kept");
}

static void any_operation_has_rows(void **state)
{
    const struct process *tune =
        expect_hone(0, "tune twice.json n=64 --strategy exhaustive --param VARIANT=1,0 --output rows");
    const char *csv = read_file("rows.csv");
    assert_lacks(tune->err, "simulated");
    assert_string_equal(row_with(csv, "VARIANT=1"), "1,0,twice,twice VARIANT=1 for twice/basic n=64,,64,,,,");
    assert_contains(csv, "\n2,0.000,0,twice,twice VARIANT=0 ");
}

static void users_text_is_never_a_formula(void **state)
{
    cJSON *operation = parse_json(read_file("twice.json"));
    hone_json_put(operation, "kind", cJSON_CreateString("-1"));
    hone_json_put(operation, "name", cJSON_CreateString("-A1"));
    hone_json_put(operation, "attributes", cJSON_Parse("{\"note\": \"\"}"));
    write_file("odd.json", print_json(operation));
    expect_hone(0, "tune odd.json n=64 note=a,\"b\" --param VARIANT=1 --output odd");
    assert_string_equal(row_with(read_file("odd.csv"), "VARIANT"),
                        "1,0,'-1,\"'-A1 VARIANT=1 for -1/basic n=64 note=a,\"\"b\"\"\",,64,,,,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(its_command_line_gives_its_file),
        home_test(no_op_means_every_subkind),
        home_test(sizes_have_defaults_and_the_last_flag_wins),
        home_test(tensors_filter_the_subkinds),
        home_test(bad_flags_start_no_job),
        job_test(any_operation_has_rows),
        job_test(users_text_is_never_a_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

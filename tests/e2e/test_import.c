/* What `hone import` accepts, and how far hone then trusts it. */
#include "tests/support/interchange.h"
#include "tests/support/wire.h"

#include <glob.h>
#include <zlib.h>

#define COUNTS                                                                                                         \
    "SELECT (SELECT count(*) FROM trials) || ' ' || (SELECT count(*) FROM answers) || ' ' ||"                          \
    " (SELECT count(*) FROM jobs)"

#define HEADER "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C"
#define ROWS "fp16xRowMajor_fp16xRowMajor_fp16xRowMajor"
#define CASE(tile) "catlass_gemm_00_basic_matmul_" ROWS "_" tile "x128x128_" tile "x128x32_swizzle3x0"
#define PROBLEM ",256,512,1024,fp16:row,fp16:row,fp16:row"
#define GEMM "gemm m=256 n=512 k=1024" SIM

/* A cache with one parameter, from "value:ms value:ms". */
static void write_cache(const char *path, const char *param, const char *entries)
{
    const char *list = "";
    char *rest = format("%s", entries);
    for (char *entry; (entry = strsep(&rest, " "));) {
        const char *value = strsep(&entry, ":");
        list = format("%s%s'%s': {'%s': %s, 'time': %s}", list, list[0] ? "," : "", value, param, value, entry);
    }
    const char *text = quoted(format("{'device_name': 'Far GPU', 'kernel_name': 'run', 'problem_size': [16],"
                                     " 'tune_params_keys': ['%s'], 'cache': {%s}}",
                                     param, list));
    gzFile file = gzopen(path, strstr(path, ".gz") ? "wb" : "wT");
    assert_true(file && gzputs(file, text) > 0 && gzclose(file) == Z_OK);
}

static void a_config_outside_the_space_refuses_the_whole_file(void **state)
{
    write_operation("", "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'n', 'access': 'write'}]," ITEM_PER_ELEMENT
                        ", 'params': {'T': [16, 32]}, 'constraints': ['n % T == 0']");
    write_cache("run.json", "T", "16:2.0 48:0.1 32:1.0");
    assert_contains(expect_hone(2, "import run.json mine.json n=96")->err, "T=48 is not in the space of mine");
    assert_contains(expect_hone(2, "import run.json mine.json n=48 --param T=48")->err,
                    "T=32: rejected by the constraint");
    assert_contains(expect_hone(2, "import run.json mine.json")->err, "needs a size for n");
    write_cache("other.json", "U", "16:2.0");
    assert_contains(expect_hone(2, "import other.json mine.json n=96")->err, "'U'");
    assert_string_equal(query(COUNTS), "0 0 0");
    assert_string_equal(query("SELECT count(*) FROM registrations"), "0");

    assert_int_equal(integer_at(hone_json("import run.json mine.json n=96 --param T=48"), "trials"), 3);
    write_cache("failed.json", "T", "16:2.0 32:'RuntimeFailedConfig'");
    assert_int_equal(integer_at(hone_json("import failed.json mine n=16"), "excluded"), 1);
    glob_t blobs;
    assert_int_equal(glob("blobs/*", 0, NULL, &blobs), GLOB_NOMATCH);
}

static void an_imported_winner_is_checked_before_it_is_believed(void **state)
{
    write_operation("kernel void run(global float *out, global float *src, int mode)\n"
                    "{ out[get_global_id(0)] = src[get_global_id(0)] * (mode ? 2 : 3); }\n",
                    DOUBLING ITEM_PER_ELEMENT ", 'params': {'MODE': [1, 2, 0]}");
    write_cache("run.json.gz", "MODE", "0:0.000001 1:0.000002 2:0.000003");
    const cJSON *trial, *trials = job_trials(integer_at(hone_json("import run.json.gz mine.json n=16"), "job"));
    cJSON_ArrayForEach (trial, trials)
        assert_true(hone_json_flag(trial, "imported"));
    const cJSON *best = hone_json("best mine n=16");
    assert_int_equal(integer_at(best, "config.MODE"), 0);
    assert_true(hone_json_flag(best, "imported") && !hone_json_flag(best, "stale"));
    assert_string_equal(text_at(best, "verified"), "none");
    assert_contains(expect_hone(0, "best mine n=16")->out, "imported");
    assert_string_equal(query("SELECT sum(imported) || (SELECT imported FROM answer_list) FROM trial_list"), "31");
    assert_string_equal(text_at(hone_json("watch 1"), "state"), "done");

    assert_null(hone_json_get(hone_json("import run.json.gz mine n=16"), "job"));
    assert_string_equal(query(COUNTS), "3 1 1");

    tune_mine(1, "n=16 --param MODE=0");
    hone_json("import run.json.gz mine n=16");
    assert_int_equal(integer_at(hone_json("best mine n=16"), "config.MODE"), 1);

    assert_int_equal(count_measured(trials_of(tune_mine(0, "n=16 --param MODE=2 --remeasure"))), 1);
    best = hone_json("best mine n=16");
    assert_false(hone_json_flag(best, "imported"));
    assert_string_equal(text_at(best, "verified"), "full");
    write_cache("faster.json", "MODE", "2:0.000001");
    assert_int_equal(integer_at(hone_json("import faster.json mine n=16"), "kept"), 1);
    assert_string_equal(print_json(hone_json("best mine n=16")), print_json(best));
}

static void imported_trials_lead_the_search_but_are_never_reused(void **state)
{
    const cJSON *whole = json_at(hone_json("tune " GEMM " --strategy exhaustive --output all.csv"), "results.0");
    empty_store();
    double near_best = 1.02 * (double)integer_at(whole, "time_ns");
    assert_true(integer_at(hone_json("tune " GEMM " --trials 1"), "results.0.time_ns") > near_best);
    assert_int_equal(integer_at(hone_json("import all.csv"), "answers"), 0);
    const cJSON *report = hone_json("tune " GEMM " --trials 2");
    assert_int_equal(count_measured(trials_of(report)), 2);
    assert_true(integer_at(report, "results.0.time_ns") <= near_best);
}

static void a_later_import_corrects_an_earlier_one(void **state)
{
    static const struct {
        const char *entries;
        int winner;
    } steps[] = { { "1:2.0 2:3.0", 1 }, { "3:2.5", 1 }, { "4:1.0", 4 }, { "4:9.0 2:3.0", 2 }, { "4:1.0", 2 } };
    write_unbuilt_operation("{\"T\": [1, 2, 3, 4]}");
    for (size_t i = 0; i < HONE_COUNT(steps); i++) {
        write_cache("run.json", "T", steps[i].entries);
        hone_json("import run.json mine.json n=8");
        assert_int_equal(integer_at(hone_json("best mine n=8"), "config.T"), steps[i].winner);
    }
}

static void without_op_a_recording_is_named_as_replay_names_it(void **state)
{
    write_cache("run.json", "T", "1:2.0 2:0.5 3:'CompilationFailedConfig' 4:'InvalidConfig'");
    assert_contains(expect_hone(2, "import run.json" SIM)->err, "give OP");
    const cJSON *result = hone_json("import run.json");
    assert_string_equal(text_at(result, "device"), "replay:far-gpu");
    assert_int_equal(integer_at(result, "trials"), 3);
    const cJSON *best = hone_json("best --replay run.json");
    assert_int_equal(integer_at(best, "time_ns"), 500000);
    assert_true(hone_json_flag(best, "imported") && hone_json_flag(best, "replayed"));
    assert_int_equal(integer_at(hone_json("tune replay/run problem_size_x=16"), "results.0.config.T"), 2);

    write_file("near.json", quoted("{'device_name': 'Near GPU', 'kernel_name': 'run', 'problem_size': [16],"
                                   " 'tune_params_keys': ['T'], 'cache': {'7': {'T': 7, 'time': 1.5}}}"));
    hone_json("import near.json");
    const cJSON *answers = exported("replay/run");
    assert_int_equal(integer_at(answers, "0.config.T"), 2);
    assert_false(hone_json_flag(answers->child, "stale"));
    assert_string_equal(text_at(answers, "1.device"), "replay:near-gpu");
}

static void the_parameters_tell_which_operation_is_meant(void **state)
{
    static const char *const rivals[][2] = { { "one", "T" }, { "two", "U" }, { "three", "U" } };
    for (size_t i = 0; i < HONE_COUNT(rivals); i++) {
        write_unbuilt_operation(format("{\"%s\": [1, 2]}", rivals[i][1]));
        cJSON *document = parse_json(read_file("mine.json"));
        cJSON_AddStringToObject(document, "name", rivals[i][0]);
        write_file(format("%s.json", rivals[i][0]), print_json(document));
        write_cache(rivals[i][1], rivals[i][1], "1:2.0 2:1.0");
    }
    hone_json("import T two.json,one.json,three.json n=8");
    assert_string_equal(text_at(hone_json("best mine n=8"), "operation"), "one");
    assert_contains(expect_hone(2, "import U mine n=8")->err, "two, three; give --operation");
    hone_json("import U mine n=8 --operation three");
    assert_contains(expect_hone(2, "export --format t4")->err, "one, three; give --operation");
    assert_contains(expect_hone(0, "export --format t4 --operation three")->out, "\"U\":2");
    assert_contains(expect_hone(2, "import T gemm m=8 n=8 k=8")->err, "none of these has its parameters");
}

static void mstuners_csv_is_read_as_spreadsheets_save_it(void **state)
{
    static const char *const files[] = {
        HEADER "\n1,19.380,0,Gemm," CASE("32") PROBLEM "\n2,12.740,0,Gemm," CASE("64") PROBLEM
        "\n3,0.000,0,Gemm," CASE("96") PROBLEM "\n",
        "\xEF\xBB\xBFResults;;\r\n\r\nDescription;M;N;K;Task Duration (us);note\r\n" CASE(
            "64") ";256;512;1024;12,74;good"
                  "\r\n;;;\r\n" CASE("32") ";256;512;1024;19,38\r\n" CASE("96") ";256;512;1024;0",
        HEADER "\n1,19.380,0,Gemm," CASE("32") PROBLEM
        "\ndescription,task_duration(us),m,n,k\n" CASE("64") ",12.740,256,512,1024\n",
    };
    for (size_t i = 0; i < HONE_COUNT(files); i++) {
        write_file("cases.csv", files[i]);
        const cJSON *result = hone_json("import cases.csv");
        assert_int_equal(integer_at(result, i ? "known" : "trials"), i < 2 ? 3 : 2);
        assert_string_equal(query(COUNTS), "3 1 1");
    }
    const cJSON *best = hone_json("best " GEMM);
    assert_int_equal(integer_at(best, "config.l1_m"), 64);
    assert_int_equal(integer_at(best, "time_ns"), 12740);
    assert_string_equal(text_at(hone_json("import cases.csv --device sim:910b4"), "device"), "sim:910b4");
}

static void a_bad_row_is_named_and_nothing_is_stored(void **state)
{
    static const struct {
        const char *row, *arguments, *message;
    } faults[] = {
        { "2,fast,0,Gemm," CASE("64") PROBLEM, "", "line 3: task_duration(us) is 'fast'" },
        { "2,\"1,234\",0,Gemm," CASE("64") PROBLEM, "", "line 3: task_duration(us) is '1,234'" },
        { "2,-1,0,Gemm," CASE("64") PROBLEM, "", "line 3: task_duration(us) is '-1'" },
        { "2,1e30,0,Gemm," CASE("64") PROBLEM, "", "not a plausible time" },
        { "2,12,74,0,Gemm," CASE("64") PROBLEM, "", "line 3: it has 12 cells" },
        { "2,1.0,0,Gemm," CASE("1024") PROBLEM, "", "rejected by the constraint" },
        { "2,1.0,0,Gemm," CASE("40") PROBLEM, "", "l1_m=40 is not in the space" },
        { "2,1.0,0,Gemm," CASE("64") "x" PROBLEM, "", "line 3: the description does not end" },
        { "2,1.0,0,Gemm,catlass_gemm_99_other" PROBLEM, "", "line 3: '99_other' is of no kernel" },
        { "2,1.0,0,Gemm," CASE("64") ",256,512,1024,fp32:row", "", "line 3: A is fp32:row" },
        { "2,1.0,0,Gemm," CASE("64") ",256", "", "line 3: gemm/basic needs a size for n, k" },
        { "", "gemm m=128", "line 2: it is for" },
        { "", "gemm/gelu", "line 2: it is of gemm/basic" },
        { "", "--device opencl", "line 2: " },
    };
    expect_hone(0, "status");
    for (size_t i = 0; i < HONE_COUNT(faults); i++) {
        write_file("cases.csv", format(HEADER "\n1,19.380,0,Gemm," CASE("32") PROBLEM "\n%s\n", faults[i].row));
        assert_contains(expect_hone(2, "import cases.csv %s", faults[i].arguments)->err, faults[i].message);
    }
    write_file("cases.csv", "m,n,k\n1,2,3\n");
    assert_contains(expect_hone(2, "import cases.csv")->err, "cases.csv: it is of no known kind");
    write_file("cases.csv", HEADER "\n");
    assert_contains(expect_hone(2, "import cases.csv")->err, "no results");
    write_file("cut.json", quoted("{'format': 'hone-answers', 'version': 1, 'answers': [{'op': 'gemm/basic'}"));
    assert_contains(expect_hone(2, "import cut.json")->err, "cut off");
    assert_contains(expect_hone(2, "import absent.csv")->err, "absent.csv: No such file");
    assert_string_equal(query(COUNTS), "0 0 0");
}

static void rows_can_come_over_the_socket(void **state)
{
    static const char row[] = "{'config': {'l1_m': 64, 'l1_n': 128, 'l1_k': 128, 'l0_k': 32, 'swizzle_offset': 3,"
                              " 'swizzle_dir': 0}, 'time_ns': 9000}";
    static const char request[] = "'source': 'me', 'op': 'gemm', 'device': 'sim', 'shape': {'m': 8, 'n': 8, 'k': 8}";
    expect_hone(0, "status");
    struct wire *wire = wire_open();
    assert_contains(text_at(wire_call(wire, "import", format("{%s, 'rows': [%s, 7]}", request, row)), "error.message"),
                    "object");
    assert_contains(text_at(wire_call(wire, "import", format("{%s, 'blob': '../hone.db'}", request)), "error.message"),
                    "does not have the blob");
    assert_int_equal(
        integer_at(wire_call(wire, "import", format("{%s, 'rows': [%s]}", request, row)), "result.answers"), 1);
    assert_int_equal(integer_at(wire_call(wire, "export", "{}"), "result.answers.0.time_ns"), 9000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_config_outside_the_space_refuses_the_whole_file),
        home_test(an_imported_winner_is_checked_before_it_is_believed),
        home_test(imported_trials_lead_the_search_but_are_never_reused),
        home_test(a_later_import_corrects_an_earlier_one),
        home_test(without_op_a_recording_is_named_as_replay_names_it),
        home_test(the_parameters_tell_which_operation_is_meant),
        home_test(mstuners_csv_is_read_as_spreadsheets_save_it),
        home_test(a_bad_row_is_named_and_nothing_is_stored),
        home_test(rows_can_come_over_the_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

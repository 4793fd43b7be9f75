/* What `hone export` selects and writes. */
#include "proto/formats/rows.h"
#include "tests/support/interchange.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define TUNE "tune gemm n=256 k=256 --trials 8" SIM
#define TILES "l1_m=32,l1_n=128,l1_k=128,l0_k=32,swizzle_offset=3,swizzle_dir=0"
#define STRICT "-Wall -Wextra -Wshadow -Wconversion -Wundef -Werror -pedantic"

static void a_selection_gives_what_best_gives(void **state)
{
    assert_int_equal(cJSON_GetArraySize(exported("")), 0);
    expect_hone(0, TUNE " m=64");
    expect_hone(0, TUNE " m=128");
    expect_hone(0, TUNE " m=128 B=fp16:column");
    expect_hone(0, "tune gemm m=64 n=256 k=256 --trials 2 --device sim:910b4");
    expect_hone(0, "pin gemm m=32 n=256 k=256 --config " TILES SIM);
    assert_int_equal(cJSON_GetArraySize(exported("")), 5);
    assert_int_equal(cJSON_GetArraySize(exported(SIM)), 4);
    assert_int_equal(cJSON_GetArraySize(exported("gemm M=0128")), 2);
    assert_int_equal(cJSON_GetArraySize(exported("gemm B=FP16:Column")), 1);

    const cJSON *answer, *answers = exported(SIM);
    cJSON_ArrayForEach (answer, answers) {
        cJSON *bare = keep_json(cJSON_Duplicate(answer, true));
        assert_string_equal(text_at(answer, "model.name"), "Ascend 910B2");
        cJSON_DeleteItemFromObject(bare, "model");
        assert_string_equal(print_json(bare),
                            print_json(hone_json("best gemm %s %s" SIM, hone_json_pairs(json_at(answer, "shape")).text,
                                                 hone_json_pairs(json_at(answer, "tensors")).text)));
        assert_true(hone_json_flag(answer, "simulated"));
        assert_int_equal(hone_json_flag(answer, "pinned"), integer_at(answer, "shape.m") == 32);
    }
    assert_contains(expect_hone(2, "export gemm m=7")->err, "no answer matches");
    assert_contains(expect_hone(2, "export gemm mm=64")->err, "no size, tensor or attribute 'mm'");
    assert_contains(expect_hone(2, "export --format t5")->err, "unknown format 't5'");
    assert_contains(expect_hone(2, "export --out answers.txt")->err, "give --format");
    assert_contains(expect_hone(2, "export --format t4")->err, "give --device");
    assert_contains(expect_hone(2, "export --format header")->err, "give --device");
    assert_contains(expect_hone(2, "export gemm m=128 --format kernel-tuner")->err, "B=fp16:column");
    assert_contains(expect_hone(2, "export gemm m=64 --format t4 --operation x" SIM)->err, "00_basic_matmul");
    expect_hone(0, "tune gemm/gelu m=64 n=256 k=256 --trials 1" SIM);
    const char *gelu = text_at(hone_json("best gemm/gelu m=64 n=256 k=256" SIM), "operation");
    assert_contains(expect_hone(0, "export --format kernel-tuner --operation %s", gelu)->out, gelu);
}

static void a_removed_device_is_exported_and_a_rejected_config_is_not(void **state)
{
    write_file("chips/gone.json", "{\"like\": \"910b2\"}");
    expect_hone(0, "tune gemm m=64 n=64 k=64 --trials 1 --device sim:gone");
    assert_int_equal(remove("chips/gone.json"), 0);
    expect_hone(0, "devices");
    assert_string_equal(text_at(exported(""), "0.device"), "sim:gone");

    write_unbuilt_operation("{\"T\": [1, 2]}");
    import_answers(parse_json(quoted("[{'shape': {'n': 8}, 'config': {'T': 2}, 'time_ns': 5}]")));
    cJSON *document = parse_json(read_file("mine.json"));
    hone_json_put(document, "constraints", cJSON_Parse("[\"T == 1\"]"));
    write_file("mine.json", print_json(document));
    import_answers(parse_json(quoted("[{'shape': {'n': 9}, 'config': {'T': 1}, 'time_ns': 5}]")));
    const struct process *export = expect_hone(0, "export mine --json");
    assert_contains(export->err, "leaving out 1 stored answer, such as mine/basic n=8");
    assert_int_equal(size_at(parse_json(export->out), "answers"), 1);
}

static void a_file_is_replaced_whole_or_not_at_all(void **state)
{
    struct stat before, after;
    glob_t drafts;
    expect_hone(0, TUNE " m=64");
    expect_hone(0, "tune gemm m=64 n=256 k=256 --trials 2 --device sim:910b4");
    write_file("out/table.h", "old");
    assert_int_equal(chmod("out/table.h", 0604) | stat("out/table.h", &before), 0);
    expect_hone(2, "export --out out/table.h");
    assert_string_equal(read_file("out/table.h"), "old");
    assert_string_equal(text_at(hone_json("export --out out/table.h" SIM), "format"), "header");
    assert_int_equal(stat("out/table.h", &after), 0);
    assert_int_not_equal(after.st_ino, before.st_ino);
    assert_int_equal(after.st_mode, before.st_mode);
    assert_int_equal(glob("out/.hone*", 0, NULL, &drafts), GLOB_NOMATCH);
    assert_string_equal(text_at(hone_json("export --out a_T4.json" SIM), "format"), "t4");
    assert_contains(expect_hone(2, "export --format csv --out out")->err, "a directory");
}

static void write_every_outcome(void)
{
    write_operation("#if BUILDS == 0\n#error no\n#endif\n"
                    "kernel void run(global float *out, global float *src, int mode)\n"
                    "{ out[get_global_id(0)] = src[get_global_id(0)] * (mode ? 2 : 3); }\n",
                    DOUBLING ITEM_PER_ELEMENT ", 'params': {'MODE': [1, 0], 'BUILDS': [true, false], 'GAIN': [0.5]}");
    tune_mine(0, "n=16");
}

/* The rules of T4's schema, and the parts of a cache that Kernel Tuner relies on. */
static void trials_are_written_as_other_tuners_read_them(void **state)
{
    static const char *const verdicts[] = { "correct", "compile", "correctness", "compile" };
    const cJSON *result;
    write_every_outcome();
    tune_mine(0, "n=16 --remeasure");
    const cJSON *t4 = parse_json(expect_hone(0, "export mine --format t4")->out);
    assert_string_equal(text_at(t4, "schema_version"), "1.0.0");
    assert_int_equal(size_at(t4, "results"), 4);
    cJSON_ArrayForEach (result, json_at(t4, "results")) {
        long long at =
            2 * !integer_at(result, "configuration.MODE") + !cJSON_IsTrue(json_at(result, "configuration.BUILDS"));
        assert_string_equal(text_at(result, "invalidity"), verdicts[at]);
        assert_int_equal(integer_at(result, "correctness"), at == 0);
        assert_true(cJSON_IsObject(json_at(result, "times")));
        assert_string_equal(text_at(result, "measurements.0.unit"), "ms");
        assert_int_equal(cJSON_IsNumber(json_at(result, "measurements.0.value")), at == 0);
    }

    const char *text = expect_hone(0, "export mine --format kernel-tuner")->out;
    const cJSON *cache = parse_json(text);
    assert_string_equal(text + strlen(text) - 4, "}}\n}");
    assert_string_equal(text_at(cache, "kernel_name"), "run");
    assert_string_equal(print_json(json_at(cache, "problem_size")), "[16]");
    assert_string_equal(print_json(json_at(cache, "tune_params_keys")), quoted("['MODE','BUILDS','GAIN']"));
    assert_string_equal(print_json(json_at(cache, "tune_params")),
                        quoted("{'MODE':[0,1],'BUILDS':[0,1],'GAIN':[0.5]}"));
    const cJSON *entries = json_at(cache, "cache");
    assert_string_equal(text_at(hone_json_get(entries, "1,0,0.5"), "__error__"), "CompilationFailedConfig");
    assert_string_equal(text_at(hone_json_get(entries, "0,1,0.5"), "time"), "RuntimeFailedConfig");
    assert_int_equal(llround(1e6 * hone_json_number(hone_json_get(entries, "1,1,0.5"), "time", 0)),
                     integer_at(hone_json("best mine n=16"), "time_ns"));
}

static const char *compile_and_run(const char *includes, const char *body)
{
    write_file("use.c", format("%s#include <stdio.h>\nint main(void)\n{\n%s\nreturn 0;\n}\n", includes, body));
    expect_exit(0, start("/usr/bin/env", "c++ -std=c++11 -Wold-style-cast " STRICT " -x c++ -fsyntax-only use.c"));
    expect_exit(0, start("/usr/bin/env", "cc -std=c99 " STRICT " -o use use.c"));
    return expect_exit(0, start("/usr/bin/env", "./use"))->out;
}

static void the_header_dispatches_as_best_does(void **state)
{
    const char *body = "const struct hone_my_table_entry *e;\n", *expected = "";
    const cJSON *answer;
    write_file("shapes.csv", "m,n,k\n1000,64,64\n9,512,256\n128,256,256\n128,256,32\n10,64,64\n");
    expect_hone(0, "tune gemm --shapes shapes.csv --trials 8" SIM);
    expect_hone(0, TUNE " m=128 B=fp16:column");
    expect_hone(0, "tune gemm/grouped m=128 n=128 k=256 group_seed=3 group_count=2 --trials 2" SIM);
    expect_hone(0, "pin gemm m=128 n=256 k=256 --config " TILES SIM);
    expect_hone(0, "export --out my-table.h");
    expect_hone(0, "export gemm --out other.h");
    const cJSON *answers = exported("gemm");
    cJSON_ArrayForEach (answer, answers) {
        long long m = integer_at(answer, "shape.m"), n = integer_at(answer, "shape.n"),
                  k = integer_at(answer, "shape.k");
        const char *b = text_at(answer, "tensors.B");
        const cJSON *best = hone_json("best gemm m=%lld n=%lld k=%lld B=%s" SIM, m, n, k, b);
        body =
            format("%se = hone_my_table_find_gemm_basic(%lld, %lld, %lld, \"fp16:row\", \"%s\", \"fp16:row\", NULL);\n"
                   "printf(\"%%s %%\" PRId64 \" %%s 0x%%016\" PRIx64 \" %%d %%d\\n\", e->operation,"
                   " hone_my_table_integer(e, \"l1_m\", 0), hone_my_table_get(e, \"l1_n\")->text, e->tiling_key,"
                   " e->pinned, e->simulated);\n",
                   body, m, n, k, b);
        expected =
            format("%s%s %lld %lld %s %d 1\n", expected, text_at(best, "operation"), integer_at(best, "config.l1_m"),
                   integer_at(best, "config.l1_n"), text_at(best, "tiling_key"), hone_json_flag(best, "pinned"));
    }
    assert_int_equal(cJSON_GetArraySize(answers), 6);
    body = format("%s#define ROWS \"fp16:row\", \"fp16:row\"\n"
                  "printf(\"%%d%%d%%d%%d\", !hone_other_find_gemm_basic(128, 256, 255, \"fp16:row\", ROWS, NULL),"
                  " !hone_other_find_gemm_basic(128, 256, 256, \"fp32:row\", ROWS, NULL),"
                  " !hone_my_table_find_gemm_grouped(128, 128, 256, \"fp16:column\", ROWS, NULL),"
                  " !hone_my_table_find_gemm_grouped(128, 128, 256, \"fp16:column\", ROWS,"
                  " \"group_count=2 group_seed=3\"));",
                  body);
    assert_string_equal(compile_and_run("#include \"my-table.h\"\n#include \"my-table.h\"\n#include \"other.h\"\n"
                                        "#include <inttypes.h>\n",
                                        body),
                        format("%s1110", expected));
}

static const char *const hostile[] = { "=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1",   "a;=1", "a\n=1", "*/ int x; /*",
                                       "?\?/", "a\\", "\"",   "é\0011",   "a,=1\r", " =1",  "%s@" };

static void import_hostile_text(void)
{
    cJSON *params = keep_json(cJSON_CreateObject()), *answers = keep_json(cJSON_CreateArray());
    hone_json_put(params, "class", cJSON_CreateStringArray(hostile, HONE_COUNT(hostile)));
    write_unbuilt_operation(print_json(params));
    cJSON *document = parse_json(read_file("mine.json"));
    cJSON_AddStringToObject(document, "name", "=cmd|*/?\?/\\");
    write_file("mine.json", print_json(document));
    for (size_t i = 0; i < HONE_COUNT(hostile); i++) {
        cJSON *answer = cJSON_Parse(quoted(format("{'shape': {'n': %zu}, 'time_ns': 5}", i + 1)));
        cJSON_AddStringToObject(cJSON_AddObjectToObject(answer, "config"), "class", hostile[i]);
        cJSON_AddStringToObject(cJSON_AddObjectToObject(answer, "attributes"), "note", hostile[i]);
        cJSON_AddItemToArray(answers, answer);
    }
    import_answers(answers);
}

static void text_never_becomes_a_formula_or_code(void **state)
{
    struct hone_error err;
    struct hone_row row = { 0 };
    import_hostile_text();
    const char *csv = expect_hone(0, "export")->out, *expected = "";
    assert_null(strpbrk(csv, ";\t\r"));
    struct hone_row_cursor cursor = { .next = csv, .delimiter = ',' };
    while (*cursor.next) {
        assert_int_equal(hone_row_read(&cursor, &row, &err), HONE_OK);
        for (size_t i = 0; i < row.count; i++)
            assert_true(!row.cells[i][0] || !strchr("=+-@", row.cells[i][0]));
    }
    hone_row_clear(&row);
    assert_int_equal(cursor.lines_read, 1 + HONE_COUNT(hostile));

    write_file("table.h", expect_hone(0, "export --format header")->out);
    for (size_t i = 0; i < HONE_COUNT(hostile); i++)
        expected = format("%s=cmd|*/?\?/\\ %s 1|", expected, hostile[i]);
    assert_string_equal(
        compile_and_run("#include \"table.h\"\n",
                        "for (size_t i = 0; i < sizeof hone_tuned_entries / sizeof hone_tuned_entries[0]; i++) {\n"
                        "const struct hone_tuned_problem *p = &hone_tuned_entries[i].problem;\n"
                        "const struct hone_tuned_entry *e = hone_tuned_find_mine_basic(p->shape[0], p->attributes);\n"
                        "printf(\"%s %s %d|\", e->operation, hone_tuned_get(e, \"class\")->text, e->imported);\n}"),
        expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_selection_gives_what_best_gives),
        home_test(a_removed_device_is_exported_and_a_rejected_config_is_not),
        home_test(a_file_is_replaced_whole_or_not_at_all),
        home_test(trials_are_written_as_other_tuners_read_them),
        home_test(the_header_dispatches_as_best_does),
        home_test(text_never_becomes_a_formula_or_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

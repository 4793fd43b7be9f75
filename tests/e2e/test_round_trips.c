/* What is exported and then imported into an empty store gives the same answers. */
#include "core/random.h"
#include "tests/support/interchange.h"
#include "tests/support/wire.h"

#define ANSWER "op shape tensors attributes model operation config time_ns tiling_key simulated pinned"

static const char *random_text(uint64_t *random)
{
    static const char *const pieces[] = { "=", "-", "@", "\"", "\\", ";",    ",",   " ", "\n", "\t",  "'",
                                          "1", "e", "#", "[",  "]",  "true", "NaN", "é", "x",  "null" };
    const char *text = "";
    for (uint64_t count = 1 + hone_random_below(random, 3); count > 0; count--)
        text = format("%s%s", text, pieces[hone_random_below(random, HONE_COUNT(pieces))]);
    return text;
}

static cJSON *random_params(uint64_t *random)
{
    cJSON *params = parse_json(quoted("{'FLAG': [false, true], 'INT': [-3, 0, 7, 123456789012], 'TEXT': [],"
                                      " 'REAL': [-0.25, 1e-05, 2, 0.1]}"));
    for (int i = 0; i < 100; i++)
        cJSON_AddItemToArray(hone_json_get(params, "TEXT"), cJSON_CreateString(random_text(random)));
    return params;
}

static void add_random_answer(cJSON *answers, const cJSON *params, uint64_t sizes, uint64_t *random)
{
    const cJSON *list;
    cJSON *answer = hone_json_push_object(answers), *config = cJSON_AddObjectToObject(answer, "config");
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(answer, "shape"), "n",
                            (double)(1 + hone_random_below(random, sizes)));
    cJSON_AddNumberToObject(answer, "time_ns", (double)(1 + hone_random_below(random, UINT64_C(1) << 36)));
    cJSON_ArrayForEach (list, params)
        hone_json_put_copy(
            config, list->string,
            cJSON_GetArrayItem(list, (int)hone_random_below(random, (uint64_t)cJSON_GetArraySize(list))));
    if (sizes > 1 && hone_random_below(random, 2)) {
        cJSON *attributes = cJSON_AddObjectToObject(answer, "attributes");
        cJSON_AddStringToObject(attributes, "note", random_text(random));
        cJSON_AddNumberToObject(attributes, "device", (double)hone_random_below(random, 3));
        cJSON_AddBoolToObject(answer, "pinned", hone_random_below(random, 4) == 0);
    }
}

static void import_at_random(uint64_t seed, int count, uint64_t sizes)
{
    cJSON *params = random_params(&seed), *answers = keep_json(cJSON_CreateArray());
    write_unbuilt_operation(print_json(params));
    for (int i = 0; i < count; i++)
        add_random_answer(answers, params, sizes, &seed);
    import_answers(answers);
}

static void random_answers_survive_csv_and_json(void **state)
{
    static const char *const files[] = { "all.csv", "all.json" };
    import_at_random(1, 600, 2000);
    const cJSON *before = exported("");
    const cJSON *page = json_at(wire_call(wire_open(), "export", "{}"), "result");
    assert_true(cJSON_GetArraySize(before) > 2 * size_at(page, "answers"));
    assert_int_equal(cJSON_GetArraySize(before), strtol(query("SELECT count(*) FROM answers"), NULL, 10));
    for (size_t i = 0; i < HONE_COUNT(files); i++) {
        expect_hone(0, "export --out %s", files[i]);
        empty_store();
        assert_contains(expect_hone(2, "import %s", files[i])->err, "unknown operation 'mine/basic'");
        hone_json("import %s mine.json", files[i]);
        assert_alike(before, exported(""), ANSWER);
        assert_null(hone_json_get(hone_json("import %s", files[i]), "job"));
    }
}

static void random_trials_survive_t4_and_caches(void **state)
{
    static const char *const files[] = { "all_T4.json", "all_cache.json" };
    import_at_random(2, 2500, 1);
    const cJSON *before = exported("");
    long configs = strtol(query("SELECT count(DISTINCT config) FROM trials"), NULL, 10);
    const char *latest =
        query("SELECT sum(time_ns) FROM trials WHERE id IN (SELECT max(id) FROM trials GROUP BY config)");
    assert_true(configs > 1024);
    for (size_t i = 0; i < HONE_COUNT(files); i++) {
        assert_int_equal(integer_at(hone_json("export --out %s", files[i]), "rows"), configs);
        empty_store();
        assert_int_equal(integer_at(hone_json("import %s mine.json", files[i]), "trials"), configs);
        assert_string_equal(query("SELECT sum(time_ns) FROM trials"), latest);
        assert_alike(before, exported(""), ANSWER);
    }
}

/* hone's answer need not have the shortest time, since a rival has to be clearly faster. */
static void the_exported_answer_leads_until_the_cache_grows(void **state)
{
    write_unbuilt_operation("{\"T\": [1, 2, 3]}");
    import_answers(parse_json(quoted("[{'shape': {'n': 8}, 'config': {'T': 1}, 'time_ns': 100},"
                                     " {'shape': {'n': 8}, 'config': {'T': 2}, 'time_ns': 101, 'pinned': true}]")));
    char *cache = format("%s", expect_hone(0, "export --format kernel-tuner")->out);
    write_file("same.json", cache);
    cache[strlen(cache) - 3] = '\0';
    write_file("grown.json", format("%s,\n%s", cache, quoted("'3': {'T': 3, 'time': 0.00005},")));
    empty_store();
    hone_json("import same.json mine.json");
    assert_int_equal(integer_at(hone_json("best mine n=8"), "config.T"), 2);
    hone_json("import grown.json");
    assert_int_equal(integer_at(hone_json("best mine n=8"), "config.T"), 3);
}

static void tuned_answers_and_pins_come_back_marked(void **state)
{
    static const char *const files[] = { "all.json", "all.csv" };
    const cJSON *answer;
    expect_hone(0, "tune gemm,gemm/grouped m=128 n=128 k=256 group_list=100,256 --trials 4" SIM);
    expect_hone(0, "tune gemm m=128 n=128 k=256 --trials 4 --device sim:910b4");
    expect_hone(0,
                "pin gemm m=8 n=8 k=8 --config l1_m=32,l1_n=128,l1_k=128,l0_k=32,swizzle_offset=3,swizzle_dir=0" SIM);
    const cJSON *before = exported(SIM);
    for (size_t i = 0; i < HONE_COUNT(files); i++) {
        expect_hone(0, "export --out %s", files[i]);
        assert_contains(expect_hone(2, "import %s" SIM, files[i])->err, "several devices");
        empty_store();
        assert_int_equal(integer_at(hone_json("import %s", files[i]), "problems"), 4);
        const cJSON *after = exported(SIM);
        assert_alike(before, after, ANSWER " default_time_ns");
        cJSON_ArrayForEach (answer, after) {
            assert_true(hone_json_flag(answer, "imported") || hone_json_flag(answer, "pinned"));
            assert_string_equal(text_at(answer, "verified"), "none");
        }
    }
    expect_hone(0, "export gemm m=128 --out one.json" SIM);
    cJSON *foreign = parse_json(read_file("one.json"));
    hone_json_put(hone_json_get(hone_json_get(foreign, "answers")->child, "model"), "name", cJSON_CreateString("Far"));
    write_file("one.json", print_json(foreign));
    assert_contains(expect_hone(2, "import one.json")->err, "'Far' with 24 compute units, which is not here");
    assert_int_equal(integer_at(hone_json("import one.json --device sim:910b1"), "answers"), 1);
}

static void every_subkind_survives_mstuners_csv(void **state)
{
    expect_hone(0, "tune --m=128 --n=128 --k=256 --group_count=2 --trials 3 --output cases.csv");
    expect_hone(0, "tune gemm m=8 n=8 k=8 " QUICK_GEMM " --output opencl.csv");
    static const char trials[] =
        "SELECT count(DISTINCT op) || group_concat(line) FROM (SELECT op, op || problem || device"
        " || operation || config || status AS line FROM trial_list"
        " WHERE trial IN (SELECT trial_id FROM job_trials) ORDER BY 2)";
    const char *before = query(trials);
    assert_int_equal(before[0], '6');
    empty_store();
    hone_json("import cases.csv");
    hone_json("import opencl.csv");
    assert_string_equal(query(trials), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(random_answers_survive_csv_and_json),
        home_test(random_trials_survive_t4_and_caches),
        home_test(the_exported_answer_leads_until_the_cache_grows),
        home_test(tuned_answers_and_pins_come_back_marked),
        home_test(every_subkind_survives_mstuners_csv),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Problems that carry an expression, through the commands and the socket. Most tests tune the same one, for one build.
 */
#include "tests/support/stores.h"
#include "tests/support/wire.h"

#define AXPY "elementwise/fused --expr y=2*x+b b=fp32:row_vector "
#define RESPELLED "elementwise/fused b=fp32:row_vector EXPR=\ty\t=\t((2.0*x)+b);\r\n "
#define OTHER "elementwise/fused --expr y=3*x+b b=fp32:row_vector "
#define SHAPE "rows=8 cols=64 "
#define SPELLING "y = 2 * x + b"
#define SOFTMAX "elementwise/fused --expr e=exp(x-max(x));y=e/sum(e) "
#define BIASED "gemm --epilogue relu(acc+bias) bias=fp32:row_vector m=8 n=16 k=8 "

static const char *match_of(const char *problem)
{
    return text_at(hone_json("best %s", problem), "match");
}

static void pin_default(const char *problem)
{
    expect_hone(0, "pin %s", problem);
}

static void spellings_are_one_problem_and_expressions_never_borrow(void **state)
{
    assert_string_equal(match_of(AXPY SHAPE), "default");
    const cJSON *report = hone_json("tune " AXPY SHAPE "--trials 1");
    assert_string_equal(text_at(report, "results.0.attributes.expr"), SPELLING);
    assert_string_equal(text_at(report, "results.0.reference"), "host");
    assert_string_equal(text_at(trials_of(report), "0.attributes.expr"), SPELLING);

    assert_string_equal(match_of(RESPELLED SHAPE), "exact");
    assert_string_equal(match_of(RESPELLED "rows=9 cols=64"), "nearest");
    assert_string_equal(match_of(OTHER SHAPE), "default");
    assert_contains(expect_hone(0, "best " RESPELLED SHAPE)->out, "expr='" SPELLING "'");
    assert_contains(expect_hone(0, "best " OTHER SHAPE "--explain")->out, "with expr as ");
    assert_false(cJSON_IsTrue(json_at(hone_json("best " AXPY SHAPE), "stale")));
    assert_string_equal(query("SELECT count(*) FROM problems WHERE id IN (SELECT problem_id FROM answers)"), "1");

    assert_int_equal(size_at(hone_json("history " RESPELLED SHAPE), "history"), 1);
    assert_int_equal(integer_at(hone_json("report --out r.html"), "attention"), 0);
    assert_contains(read_file("r.html"), SPELLING);
}

static void a_bad_expression_is_refused_with_its_position_before_any_job(void **state)
{
    static const char *const cases[][2] = {
        { "elementwise/fused --expr y=x+*2 " SHAPE, "column 5" },
        { "elementwise/fused --expr y=2*exq(x) " SHAPE, "column 5" },
        { "elementwise/fused --expr y=x+1 y=fp32:row_vector " SHAPE, "column 1" },
        { "gemm --epilogue acc+sum(acc) m=8 n=8 k=8", "column 5" },
        { "elementwise/fused " SHAPE, "needs an expression" },
        { "elementwise/softmax --expr y=x " SHAPE, "is a fixed expression" },
        { AXPY SHAPE "z=fp16", "'z'" },
        { "gemm --expr y=x m=8 n=8 k=8", "'expr'" },
    };
    static const char *const commands[] = { "submit", "best", "space", "emit --out out" };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        for (size_t c = 0; c < HONE_COUNT(commands); c++)
            assert_contains(expect_hone(2, "%s %s", commands[c], cases[i][0])->err, cases[i][1]);
    write_file("f.csv", "rows,cols,expr\n8,64,y = x\n8,32,y = x +\n");
    assert_contains(expect_hone(2, "submit elementwise/fused --shapes f.csv")->err, "column 8");
    assert_int_equal(size_at(hone_json("jobs"), "jobs"), 0);
}

static void the_socket_alone_tunes_and_answers(void **state)
{
    daemon_pid();
    struct wire *wire = wire_open();
    const char *problem = "'shape':{'rows':8,'cols':64},'tensors':{'b':'fp32:row_vector'},'attributes':{'expr':'%s'}";
    wire_call(wire, "submit",
              format("{'op':'elementwise/fused','trials':1,'problems':[{%s}]}", format(problem, "y=2*x+b")));
    assert_string_equal(text_at(wire_call(wire, "watch", "{'job':1}"), "result.state"), "done");
    for (int i = 0; i < 12; i++) { /* enough to be answered from memory */
        const cJSON *reply =
            wire_call(wire, "best", format("{'op':'elementwise/fused',%s}", format(problem, "y=(2*x)+b")));
        assert_string_equal(text_at(reply, "result.match"), "exact");
        assert_string_equal(text_at(reply, "result.attributes.expr"), SPELLING);
    }
    const cJSON *refusal = wire_call(wire, "best", format("{'op':'elementwise/fused',%s}", format(problem, "y=b+")));
    assert_int_equal(integer_at(refusal, "error.code"), HONE_INVALID);
    assert_string_equal(text_at(wire_call(wire, "ops", "{'op':'elementwise/softmax'}"), "result.ops.0.shape.1"),
                        "cols");
}

static void misses_merge_spellings_and_a_night_tunes_them(void **state)
{
    match_of(AXPY SHAPE);
    match_of(RESPELLED SHAPE);
    const cJSON *misses = json_at(hone_json("misses"), "misses");
    assert_int_equal(cJSON_GetArraySize(misses), 1);
    assert_int_equal(integer_at(misses, "0.count"), 2);

    write_file("plan.json",
               quoted("{'window': '10m', 'suites': [{'operations': 'elementwise/fused', 'trials': 1, 'weight': 0,"
                      " 'settings': {'b': 'fp32:row_vector', 'expr': 'y=2*x+b'}, 'shapes': {'rows': 16, 'cols': 64}},"
                      " {'operations': 'elementwise/fused', 'trials': 1, 'weight': 0, 'shapes':"
                      "  {'b': 'fp32:row_vector', 'rows': 32, 'cols': 64, 'expr': 'y = (2 * x) + b'}}]}"));
    const cJSON *night = hone_json("nightly run plan.json");
    assert_int_equal(integer_at(night, "phases.new.problems"), 2);
    assert_int_equal(integer_at(night, "phases.miss.problems"), 1);
    assert_string_equal(match_of(AXPY SHAPE), "exact");
    assert_string_equal(match_of(AXPY "rows=32 cols=64"), "exact");
}

static void pin_several(void)
{
    pin_default(AXPY SHAPE);
    pin_default(SOFTMAX SHAPE "x=fp16");
    pin_default("elementwise/fused --expr out=where(m<k,-m,alpha) m=fp16 alpha=fp32:scalar " SHAPE);
    pin_default("elementwise/rmsnorm " SHAPE);
    pin_default(BIASED);
    pin_default("gemm m=8 n=16 k=8");
    pin_default("gemm/batched m=8 n=16 k=8 batch=3 alpha=0.5 beta=-1 lda=12");
    pin_default("gemm/grouped m=8 n=16 k=8 group_list=3,8");
}

static void exports_and_merges_keep_every_problem(void **state)
{
    pin_several();
    const cJSON *before = exported("");
    assert_int_equal(cJSON_GetArraySize(before), 8);
    expect_hone(0, "export --out all.json");
    expect_hone(0, "export --out all.csv");
    set_store_aside("all.db");
    static const char *const ways[] = { "import all.json", "import all.csv", "merge all.db" };
    for (size_t i = 0; i < HONE_COUNT(ways); i++) {
        expect_hone(0, "%s", ways[i]);
        assert_alike(exported(""), before, "op shape tensors attributes operation config pinned");
        assert_string_equal(match_of(SOFTMAX SHAPE "x=fp16"), "exact");
        assert_int_equal(cJSON_GetArraySize(exported(RESPELLED)), 1);
        empty_store();
    }
}

static void a_header_finds_an_expression_among_the_attributes(void **state)
{
    pin_several();
    expect_hone(0, "export --out t.h");
    write_file("main.c", quoted("#include 't.h'\n#define ROW 'fp32:row'\nint main(void) { return !(\n"
                                "hone_t_find_elementwise_fused(8, 64, 'b=fp32:row_vector expr=" SPELLING
                                " x=fp32:row y=fp32:row') &&\n"
                                "!hone_t_find_elementwise_fused(8, 64, 'expr=" SPELLING "') &&\n"
                                "hone_t_find_gemm_basic(8, 16, 8, ROW, ROW, ROW, NULL) &&\n"
                                "hone_t_find_gemm_basic(8, 16, 8, ROW, ROW, ROW,\n"
                                "                       'bias=fp32:row_vector epilogue=C = relu(acc + bias)')); }\n"));
    write_file("run.sh", "cc -std=c99 -Wall -Werror main.c -o main && ./main");
    expect_exit(0, start("/bin/sh", "run.sh"));
}

static void shapes_files_give_expressions_and_their_tensors(void **state)
{
    write_file("f.csv", "Layer,Rows,Cols,X,weight,b,Expr\r\n"
                        "one,8,64,fp16,2,fp32:scalar,\"y = where(x > 0, x, b)\"\r\n"
                        "two,8,64,bf16,3,fp32:scalar,\"y = where(x > 0, x, b)\"\r\n"
                        "three,8,64,,fp16:row_vector,,y = x * weight\r\n");
    const struct process *best = expect_hone(0, "best elementwise/fused --shapes f.csv --json");
    const cJSON *results = json_at(parse_json(best->out), "results");
    assert_int_equal(cJSON_GetArraySize(results), 3);
    assert_string_equal(hone_json_pairs(json_at(results, "0.tensors")).text, "x=fp16:row b=fp32:scalar y=fp32:row");
    assert_string_equal(text_at(results, "1.tensors.x"), "bf16:row");
    assert_string_equal(text_at(results, "2.tensors.weight"), "fp16:row_vector");
    assert_contains(best->err, "Layer");
    assert_lacks(best->err, "X");

    write_file("f.jsonl", quoted("{'m': 8, 'n': 8, 'k': 8, 'bias': 'fp16:column_vector'}\n"
                                 "{'shape': {'m': 8, 'n': 8, 'k': 8}, 'tensors': {'bias': 'fp32:scalar'}}\n"));
    results = json_at(hone_json("best gemm --epilogue acc+bias --shapes f.jsonl"), "results");
    assert_string_equal(text_at(results, "0.tensors.bias"), "fp16:column_vector");
    assert_string_equal(text_at(results, "1.tensors.bias"), "fp32:scalar");

    pin_default(SOFTMAX SHAPE "x=fp16");
    expect_hone(0, "export --out all.csv");
    assert_string_equal(text_at(hone_json("best elementwise/fused --shapes all.csv"), "results.0.match"), "exact");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(spellings_are_one_problem_and_expressions_never_borrow),
        home_test(a_bad_expression_is_refused_with_its_position_before_any_job),
        home_test(the_socket_alone_tunes_and_answers),
        home_test(misses_merge_spellings_and_a_night_tunes_them),
        home_test(exports_and_merges_keep_every_problem),
        home_test(a_header_finds_an_expression_among_the_attributes),
        home_test(shapes_files_give_expressions_and_their_tensors),
    };
    return cmocka_run_group_tests_name("expressions", tests, NULL, NULL);
}

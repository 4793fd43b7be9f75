#include "core/plan.h"
#include "core/space.h"
#include "proto/formats/operation_file.h"
#include "tests/support/t1_problem.h"

#define PARAMS(list) "'TuningParameters': [" list "]"
#define ARGS(list) "'Arguments': [" T1_OUTPUT ", " list "]"
#define VECTOR(members) ARGS("{'Name': 'x', 'Type': 'float', 'MemoryType': 'Vector', " members "}")
#define REFERENCE(members) "'ReferenceArguments': [{'Name': 'r', 'TargetName': 'y', " members "}]"
#define BLOCKS                                                                                                         \
    PARAMS("{'Name': 'block_size_x', 'Values': [8]}, {'Name': 'block_size_y', 'Values': [2]}, {'Name': 'T', "          \
           "'Values': [3]}")

struct row {
    const char *root, *space, *kernel, *expected;
};

static struct hone_operation *op;
static struct hone_operation_extras extras;

static void forget(void)
{
    hone_operation_free(op);
    hone_data_files_clear(&extras.data);
    op = NULL;
    extras = (struct hone_operation_extras){ 0 };
}

static int setup(void **state)
{
    int failed = home_setup(state);
    write_file("k.cl", "kernel_tuner grid_size_x");
    write_file("eight.bin", "12345678");
    return failed;
}

static int teardown(void **state)
{
    forget();
    return home_teardown(state);
}

/* Reads each row's file, and looks for its text in what `describe` then says, or else in the error. */
static void expect_rows(const struct row *rows, size_t count, const char *(*describe)(void))
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct hone_error err;
        forget();
        write_t1(row->root, row->space, row->kernel);
        op = hone_operation_file_read_all("p.json", &extras, &err);
        if (describe && !op)
            give_up("%s", err.message);
        if (!describe && op)
            give_up("accepted, though %s", row->expected);
        assert_contains(describe ? describe() : err.message, row->expected);
    }
}

static const char *document(void)
{
    char *text = print_json(op->document);
    for (char *at = text; (at = strchr(at, '"'));)
        *at = '\'';
    return text;
}

static const char *valid_configs(void)
{
    struct hone_error err;
    struct hone_problem problem = { .signature = op };
    struct hone_space *space =
        hone_space_new(&(struct hone_binding){ .op = op, .problem = &problem }, HONE_WHOLE_SPACE, &err);
    assert_non_null(space);
    const char *text = format("<%.0f>", hone_space_size(space).valid);
    hone_space_free(space);
    return text;
}

/* "<global/local ...>" of the first config. */
static const char *launch_sizes(void)
{
    struct hone_error err;
    struct hone_plan plan;
    struct hone_binding binding = { .op = op };
    char text[100] = "";
    for (size_t p = 0; p < op->param_count; p++)
        binding.slots[HONE_SLOT_PARAMS + p] = op->params[p].values.items[0];
    assert_int_equal(hone_plan_make(&binding, &op->launches, &plan, &err), HONE_OK);
    for (unsigned d = 0; d < op->launches.items[0].dims; d++)
        hone_append(text, sizeof text, "%s%zu/%zu", d ? " " : "", plan.launches[0].global[d],
                    plan.launches[0].local[d]);
    return format("<%s>", text);
}

static const char *request_after(const char *options)
{
    struct hone_error err;
    cJSON *params = parse_json(quoted(options));
    assert_int_equal(hone_t1_job_apply(&extras.job, op, params, &err), HONE_OK);
    cJSON_DeleteItemFromObject(params, "params");
    return format("<%s>", hone_json_pairs(params).text);
}

static const char *request(void)
{
    return request_after("{}");
}

static void spaces_follow_python(void **state)
{
#define VALUES(text) PARAMS("{'Name': 'WG', 'Type': 'int', 'Values': '" text "'}")
#define CONDITION(text) VALUES("range(1, 13)") ", 'Conditions': [{'Expression': '" text "', 'Parameters': []}]"
    static const struct row rows[] = {
        { "", VALUES("list(range(1,9))"), "", "<8>" },
        { "", VALUES("[1, 2] + list(range(32, 1024+1, 32))"), "", "<34>" },
        { "", VALUES("[3] + [2**i for i in range(6)]"), "", "<7>" },
        { "",
          PARAMS("{'Name': 'WG', 'Values': [1, 2]}, {'Name': 'F', 'Type': 'float', 'Values': '[0.5, 1]'},"
                 "{'Name': 'B', 'Type': 'bool', 'Values': '[True, False]'}, {'Name': 'S', 'Type': 'string', 'Values': "
                 "['a', 'b']}"),
          "", "<16>" },
        { "", CONDITION("4 <= WG*2 <= 10"), "", "<4>" },
        { "", CONDITION("WG == 1 or WG > 6 and not (WG % 2 == 0)"), "", "<4>" },
        { "", CONDITION("3 % (WG/2) == 0"), "", "<4>" },
        { "", CONDITION("WG * 2 > max( WG ) + WG[0] and max(WG, 0) < 12"), "", "<5>" },
        { "", CONDITION("ProblemSize[1] % WG == 0"), "'ProblemSize': [7, 10]", "<4>" },
        { "", "'Conditions': {'Expression': 'WG > 2'}", "", "<2>" },
    };
    expect_rows(rows, HONE_COUNT(rows), valid_configs);
}

static void both_dialects_size_launches(void **state)
{
    static const struct row rows[] = {
        { "", "", "", "<24/2>" },
        { "", "", "'GlobalSize': {'X': '(25+WG-1)//WG', 'Y': 3, 'Z': 1}, 'GlobalSizeType': 'CUDA'", "<26/2 3/1>" },
        { "", "", "'GlobalSize': {'X': '100 // WG // 2', 'Z': '4'}, 'GlobalSizeType': 'OpenCL'", "<26/2 1/1 4/1>" },
        { "", "", "'ProblemSize': 50, 'GlobalSize': {'X': 'ProblemSize + ProblemSize[0]'}", "<100/2>" },
        { "", BLOCKS, "'ProblemSize': [100, 7], 'GridDivX': ['block_size_x', 'T'], 'GridDivY': []", "<40/8 8/2>" },
        { "", BLOCKS, "'ProblemSize': 100, 'LocalSize': {'X': 'nonsense'}", "<104/8 2/2>" },
        { "", BLOCKS, "'ProblemSize': ['T * 8', 2, 5]", "<24/8 2/2 5/1>" },
        { "", "", "'ProblemSize': 3, 'GridDivX': [], 'LocalSize': {'X': 'block_size_x'}", "<768/256>" },
        { "", "", "'ProblemSize': 9, 'GlobalSize': null", "<10/2>" },
    };
    expect_rows(rows, HONE_COUNT(rows), launch_sizes);
}

static void fields_are_converted(void **state)
{
    static const struct row rows[] = {
        { "", "", "", "'kind':'fill','name':'fill'" },
        { "'General': {'BenchmarkName': 'my blur'}", "", "", "'kind':'my_blur','name':'fill'" },
        { "", "", "'KernelName': 'gemm'", "'kind':'gemm','subkind':'t1'" },
        { "", PARAMS("{'Name': 'WG', 'Values': [1, 2], 'Default': [2]}, {'Name': 'A', 'Values': [9], 'Default': 1}"),
          "", "'default':{'WG':2}" },
        { "'BenchmarkConfig': {}, 'Search': {}", "",
          "'SharedMemory': null, 'Misc': {}, 'compileroptions': ['', '-DA=1 -I . -w']", "'options':['-DA=1','-w']" },
        { "", BLOCKS, "'ProblemSize': 9",
          "'defines':{'grid_size_x':'ceil(ceil_div(9, block_size_x))','kernel_tuner':'1'}" },
        { "", "", "'ProblemSize': [4, 5], " VECTOR("'Size': '(ProblemSize[0]+max(WG)-1) * ProblemSize[1]'"),
          "'size':55,'access':'read_write'" },
        { "", "", VECTOR("'Size': 2, 'AccessType': 'ReadOnly', 'Output': 1"), "'access':'read_write'" },
        { "", "", VECTOR("'Size': 2, 'FillType': 'Random', 'FillValue': 40, 'RandomSeed': 7"),
          "'fill':{'random':[0,40],'seed':7}" },
        { "", "", VECTOR("'Size': 2, 'FillType': 'Random', 'FillValue': 0"), "'fill':{'random':true}" },
        { "", "", VECTOR("'Size': 2, 'FillType': 'Generator', 'DataSource': '0.5 if i % 2 else i // 3'"),
          "'fill':'0.5 if i % 2 else i // 3'" },
        { "", "", VECTOR("'FillType': 'BinaryRaw', 'DataSource': 'eight.bin'"), "'size':2," },
        { "", "", ARGS("{'Type': 'double3', 'MemoryType': 'Scalar', 'FillValue': 0.5}"),
          "{'name':'argument_1','dtype':'fp64','lanes':3,'value':'0.5'}" },
        { "", "", ARGS("{'Name': 'y', 'Type': 'int16', 'MemoryType': 'Scalar', 'FillValue': 'WG'}"),
          "{'name':'y_1','dtype':'int16','value':'WG'}" },
        { "", "", ARGS("{'Type': 'float16', 'MemoryType': 'Local', 'Size': 'WG'}"),
          "'dtype':'fp32','lanes':16,'size':'WG','access':'local'" },
        { "", "", ARGS("{'Type': 'custom', 'TypeSize': 12, 'MemoryType': 'Vector', 'Size': 2, 'FillValue': 0}"),
          "'dtype':'u8','fill':'0','size':24" },
        { "", "", REFERENCE("'FillValue': 2, 'ValidationThreshold': 0.5"),
          "'expect':'2'}],'tolerance':{'absolute':0.5,'relative':0}" },
        { "", "", REFERENCE("'FillValue': 2, 'ValidationThreshold': '6', 'ValidationMethod': 'AbsoluteDifference'"),
          "'tolerance':{'absolute':0.25}" },
        { "", "",
          REFERENCE("'FillValue': 2, 'ValidationThreshold': 0.5, 'ValidationMethod': 'SideBySideRelativeComparison'"),
          "'tolerance':{'relative':0.5}" },
        { "", "", "'Language': 'CUDA', 'KernelFile': 'absent.cu', 'Arguments': 7", "'language':'CUDA'" },
    };
    expect_rows(rows, HONE_COUNT(rows), document);
}

static void budgets_are_defaults(void **state)
{
#define FRACTION "{'Type': 'ConfigurationFraction', 'BudgetValue': 0.07}"
#define HUNDRED PARAMS("{'Name': 'WG', 'Values': 'range(1, 101)'}")
    static const struct row rows[] = {
        { "'Search': {'Name': 'MCMC'}", "", "", "<>" },
        { "'Budget': {'Type': 'ConfigurationCount', 'BudgetValue': 5}", "", "", "<trials=5>" },
        { "'Budget': [" FRACTION ", {'Type': 'ConfigurationCount', 'BudgetValue': 5}]", HUNDRED, "", "<trials=5>" },
        { "'Search': {'Name': 'random_sample', 'Attributes': [{'Name': 'max_fevals', 'Value': '9'},"
          "{'Name': 'seed', 'Value': 3}, {'Name': 'method', 'Value': 'a b'}]}",
          "", "", "<trials=9 seed=3 strategy=random>" },
        { "'Budget': [" FRACTION
          ", {'Type': 'TuningDuration', 'BudgetValue': 30}], 'Search': {'Name': 'Deterministic'}",
          HUNDRED, "", "<trials=7 time=30 strategy=exhaustive>" },
    };
    expect_rows(rows, HONE_COUNT(rows), request);
    assert_string_equal(request_after("{'trials': 50, 'strategy': 'auto'}"), "<trials=50 strategy=auto time=30>");
    assert_contains(request_after("{'params': {'WG': ['1', '2']}}"), "<trials=1 ");
}

static void mistakes_get_their_t1_names(void **state)
{
    static const struct row rows[] = {
        { "", "'Conditions': [{'Expression': 'max(WG) > WGG'}]", "",
          "p.json: ConfigurationSpace: Conditions[0]: Expression: column 11 of \"max(WG) > WGG\": unknown name 'WGG'; "
          "did you mean 'WG'?" },
        { "", "'Conditons': []", "", "did you mean 'Conditions'?" },
        { "", PARAMS("{'Name': 'WG', 'Values': '__import__(1)'}"), "", "TuningParameters[0] (WG): Values: column 1" },
        { "", PARAMS("{'Name': 'WG', 'Type': 'int', 'Values': [0.5]}"), "",
          "Values: '0.5' is not a value of type int" },
        { "", PARAMS("{'Name': 'WG', 'Values': [1]}, {'Name': 'WG', 'Values': [1]}"), "",
          "[1] (WG): Name: an earlier" },
        { "'KernelSpecification': null", "", "", "'KernelSpecification' is missing" },
        { "'Budget': [{'Type': 'ConfigurationCont', 'BudgetValue': 5}]", "", "",
          "Budget[0]: Type: unknown value 'ConfigurationCont'; did you mean 'ConfigurationCount'?" },
        { "'Budget': [{'Type': 'ConfigurationFraction', 'BudgetValue': 50}]", "", "", "a fraction is at most 1" },
        { "", "", "'KernelFile': 'absent.cl'", "KernelSpecification: KernelFile: ./absent.cl: No such file" },
        { "", "", "'LocalSize': {'X': 1, 'Y': 'W'}", "LocalSize: Y: column 1" },
        { "", "", "'LocalSize': null", "give GlobalSize and LocalSize" },
        { "", "", "'ProblemSize': [4, 0]", "ProblemSize[1]: must be a whole number" },
        { "", "", "'ProblemSize': 4, 'GridDivX': ['WG', 'T']", "GridDivX[1]: column 1" },
        { "", "", "'Modifiers': []", "Modifiers: " },
        { "", "", "'Arguments': []", "Arguments: none is" },
        { "", "", VECTOR("'Size': '2 * WG'"), "Arguments[1] (x): Size: all configs share the same data" },
        { "", "", VECTOR("'FillValue': 1"), "(x): 'Size' is missing" },
        { "", "", VECTOR("'Size': 2, 'TypeSize': 8"), "TypeSize: in OpenCL, float takes 4 bytes" },
        { "", "", VECTOR("'Size': 2, 'FillType': 'Script'"), "FillType: hone does not run scripts" },
        { "", "", VECTOR("'Size': 2, 'FillType': 'BinaryHDF'"), "FillType: hone does not read HDF5" },
        { "", "", VECTOR("'Size': 2, 'FillType': 'Generator'"), "needs a DataSource" },
        { "", "", VECTOR("'Size': 3, 'FillType': 'BinaryRaw', 'DataSource': 'eight.bin'"),
          "DataSource: eight.bin holds 2 elements" },
        { "", "", ARGS("{'Type': 'flaot', 'MemoryType': 'Scalar'}"),
          "Arguments[1]: Type: unknown type 'flaot'; did you mean 'float'?" },
        { "", "", ARGS("{'Type': 'float', 'MemoryType': 'Scalar'}"), "FillValue: give one value" },
        { "", "", ARGS("{'Type': 'float', 'MemoryType': 'Symbol'}"), "MemoryType: OpenCL has no symbols" },
        { "", "", "'ReferenceArguments': [{'TargetName': 'yy'}]",
          "TargetName: unknown argument 'yy'; did you mean 'y'?" },
        { "", "", REFERENCE("'FillType': 'Random'"), "ReferenceArguments[0] (r): FillType: a reference must be" },
        { "", PARAMS("{'Name': 'S', 'Values': ['\\u0027 or \\u0022']}") ", 'Conditions': ['len(S)']", "",
          "Conditions[0]: Expression: S cannot be used so, since a value of it has both ' and \"" },
        { "", "", REFERENCE("'FillValue': 1, 'Size': 3"), "Size: must be that of 'y', 24" },
    };
    expect_rows(rows, HONE_COUNT(rows), NULL);
}

static void lists_are_not_written_out_without_end(void **state)
{
    const char *uses = "S[0], S[0], S[0], S[0], S[0], S[0], S[0], S[0], S[0]";
    struct row row = {
        "", format(PARAMS("{'Name': 'S', 'Values': ['%0*d']}") ", 'Conditions': ['[%s, %s]']", 1 << 20, 0, uses, uses),
        "", "with S written out, the file's expressions pass the limit of 16.0 MiB"
    };
    expect_rows(&row, 1, NULL);
}

static void a_space_needs_no_kernel(void **state)
{
    struct hone_error err;
    write_t1("'KernelSpecification': null, 'Budget': {}", "", "");
    write_file("own.json", quoted("{'kind': 'own', 'source': 'absent.cl', 'params': {'A': [1, 2, 3]}, 'args': [7]}"));
    write_file("lower.json", quoted("{'configurationSpace': {'TuningParameters': [{'Name': 'A', 'Values': [1, 2, 3]}]},"
                                    " 'kernelSpecification': {'KernelFile': 'absent.cl', 'ProblemSize': ['?']}}"));
    static const char *const paths[] = { "p.json", "own.json", "lower.json" };
    for (size_t i = 0; i < HONE_COUNT(paths); i++) {
        forget();
        assert_null(hone_operation_file_read_all(paths[i], &extras, &err));
        op = hone_operation_file_read_space(paths[i], &err);
        assert_non_null(op);
        assert_string_equal(valid_configs(), "<3>");
    }
}

#define t1_test(function) cmocka_unit_test_setup_teardown(function, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        t1_test(spaces_follow_python),
        t1_test(both_dialects_size_launches),
        t1_test(fields_are_converted),
        t1_test(budgets_are_defaults),
        t1_test(mistakes_get_their_t1_names),
        t1_test(a_space_needs_no_kernel),
        t1_test(lists_are_not_written_out_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

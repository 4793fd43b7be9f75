#include "tests/support/shape_text.h"

#define SUMMARY_BYTES 16384

const struct hone_variables gemm_variables = {
    .items = { { .name = "m", .type = HONE_VARIABLE_SIZE },
               { .name = "n", .type = HONE_VARIABLE_SIZE },
               { .name = "k", .type = HONE_VARIABLE_SIZE },
               { .name = "A", .type = HONE_VARIABLE_TENSOR },
               { .name = "B", .type = HONE_VARIABLE_TENSOR },
               { .name = "C", .type = HONE_VARIABLE_TENSOR } },
    .count = 6,
};

static void describe_problem(char *summary, const cJSON *problem)
{
    static const char *const sections[] = { "shape", "tensors", "attributes" };
    for (size_t i = 0; i < HONE_COUNT(sections); i++)
        if (hone_json_get(problem, sections[i]))
            hone_append(summary, SUMMARY_BYTES, "%s%s", i > 0 ? " " : "",
                        hone_json_pairs(hone_json_get(problem, sections[i])).text);
    if (hone_json_get(problem, "weight"))
        hone_append(summary, SUMMARY_BYTES, " w%g", hone_json_number(problem, "weight", 0));
    hone_append(summary, SUMMARY_BYTES, "%s", problem->next ? " | " : "");
}

const char *describe_shapes(const char *text, const struct hone_variables *variables, const char *pairs)
{
    struct hone_shapes shapes;
    struct hone_error err;
    const cJSON *problem;
    cJSON *fixed = pairs ? parse_json("{}") : NULL;
    for (char *rest = pairs ? format("%s", pairs) : NULL; rest;)
        assert_int_equal(hone_variable_assign(fixed, variables, strsep(&rest, " "), &err), HONE_OK);
    if (hone_shapes_parse(text, "f.csv", variables, fixed, &shapes, &err) != HONE_OK) {
        assert_int_equal(err.code, HONE_INVALID);
        return format("%s", err.message);
    }
    char *summary = kept_memory(SUMMARY_BYTES);
    keep_json(shapes.problems);
    cJSON_ArrayForEach (problem, shapes.problems)
        describe_problem(summary, problem);
    if (shapes.dropped[0])
        hone_append(summary, SUMMARY_BYTES, " (dropped %s)", shapes.dropped);
    for (size_t i = 0; i < shapes.note_count; i++)
        hone_append(summary, SUMMARY_BYTES, "\n%s", shapes.notes[i]);
    return summary;
}

/* Shapes files of every format, for several operations and command lines. */
#include "ops/generated.h"
#include "proto/formats/shapes.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILE_NAME "shapes"

static const struct command_line {
    const char *op, *backend, *pairs[2];
    size_t pair_count;
} command_lines[] = {
    { "gemm/basic", "opencl", { NULL }, 0 },
    { "gemm/batched", "opencl", { "k=64" }, 1 },
    { "gemm/grouped", "sim", { "A=fp16", "n=8" }, 2 },
    { "elementwise/fused", "opencl", { NULL }, 0 },
};

/* Written as JSON lines, the problems are read as they are. */
static void check_problems(const cJSON *problems, const struct hone_variables *variables)
{
    struct hone_shapes again;
    struct hone_error err;
    const cJSON *problem;
    fuzz_check(problems->child, "a file without problems is accepted");
    cJSON_ArrayForEach (problem, problems) {
        double weight = hone_json_number(problem, "weight", 1);
        fuzz_check(weight > 0 && isfinite(weight), "a weight is %g", weight);
    }
    for (const struct hone_variable *each = variables->items; each < variables->items + variables->count; each++)
        if (each->type == HONE_VARIABLE_SIZE && !hone_variable_is_set(problems->child, each))
            return; /* A table that lacks a column is left for the daemon to refuse. */
    if (!fuzz_survives_wire(problems))
        return;
    char *text = hone_json_print(problems, NULL);
    fuzz_check(hone_shapes_parse(text, FILE_NAME, variables, NULL, &again, &err) == HONE_OK, "%s is refused: %s", text,
               err.message);
    fuzz_check(cJSON_Compare(problems, again.problems, true), "%s is read as %s", text,
               hone_json_print(again.problems, NULL));
    cJSON_Delete(again.problems);
    free(text);
}

static void check_file(const char *path, const struct command_line *line)
{
    const struct hone_operation *op = hone_builtin_signature(line->op, line->backend);
    struct hone_variables variables = { 0 };
    struct hone_shapes shapes;
    struct hone_error err = { 0 };
    cJSON *fixed = cJSON_CreateObject();
    hone_variables_add_operation(&variables, op);
    hone_variables_add_expression(&variables, hone_expression_attribute(op));
    fuzz_check(hone_variables_assign(fixed, &variables, line->pairs, line->pair_count, &err) == HONE_OK, "%s",
               err.message);
    bool accepted = hone_shapes_read(path, &variables, fixed, &shapes, &err) == HONE_OK;
    fuzz_check(accepted || strstr(err.message, path) == err.message, "'%s' does not name the file", err.message);
    if (fuzz_accepts(accepted, &err))
        check_problems(shapes.problems, &variables);
    cJSON_Delete(shapes.problems);
    cJSON_Delete(fixed);
}

static void run(struct fuzz_input input)
{
    struct fuzz_path path = fuzz_write(FILE_NAME, input);
    for (size_t i = 0; i < HONE_COUNT(command_lines); i++)
        check_file(path.text, &command_lines[i]);
}

const struct fuzz_target fuzz_shapes = {
    run,
    ", ; \t \" \n \r \r\n # \\\n : { } [ ] \xef\xbb\xbf \xff\xfe #N/A Total 1,024 1.000 0,5 m n k A B C D weight shape "
    "tensors attributes rows cols expr epilogue x X bias group_list group_count alpha beta lda ldb ldc ldd batch_count "
    "unaligned cache fp16 fp32:column int8:zN bf16:row_vector rocblas-bench hipblaslt-bench -f -r -m -n -k gemm_ex "
    "gemm_strided_batched gemv --transposeA --transB T N --a_type --d_type --compute_type --alpha --beta --lda --ldd "
    "--batch_count --bias_vector --activation_type f16_r f32_c f8_r xf32_r rocblas_function: function: call_count: "
    "transA: M: GemmTunableOp_Half_TN GemmStridedBatchedTunableOp_float_NT GemmAndBiasTunableOp_BFloat16_NN "
    "ScaledGemmTunableOp tn_ _B_ _ld_ Validator OperationKind gemm gemm_kind f16:row void:row description "
    "task_duration(us) "
};

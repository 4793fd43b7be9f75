#include "backends/gemm_inputs.h"

enum hone_status hone_fill_group_ends(const struct hone_problem *problem, const struct hone_plan_arg *view, void *data,
                                      struct hone_error *err)
{
    struct hone_gemm gemm;
    enum hone_status status = hone_gemm_read(problem, &gemm, err);
    if (status == HONE_OK && !gemm.group_ends)
        status = hone_fail(err, HONE_INVALID, "%s has no groups to fill it with", problem->signature->op);
    else if (status == HONE_OK && view->count != gemm.group_count)
        status = hone_fail(err, HONE_INVALID, "it has %zu elements, but there are %zu groups", view->count,
                           gemm.group_count);
    for (size_t group = 0; status == HONE_OK && group < gemm.group_count; group++)
        hone_dtype_store(view->dtype, data, group, 1, &(double){ (double)gemm.group_ends[group] });
    hone_gemm_clear(&gemm);
    return status;
}

static void poison_gaps(const struct hone_dataset *data, enum hone_input_set set, size_t position,
                        struct hone_gemm_operand operand)
{
    const struct hone_plan_arg *view = &data->plan.args[position];
    unsigned char *elements = hone_dataset_initial(data, set, data->plan.op->args[position].storage) + view->offset;
    size_t size = hone_dtypes[view->dtype].size;
    for (size_t end = operand.pitch; operand.gap > 0 && end < view->count; end += operand.pitch)
        hone_fill_pattern(elements + (end - operand.gap) * size, operand.gap * size, hone_poison(view->dtype, set));
}

enum hone_status hone_poison_padding(const struct hone_dataset *data, enum hone_input_set set, struct hone_error *err)
{
    struct hone_gemm gemm;
    struct hone_error not_a_gemm;
    bool padded = hone_gemm_read(data->lead->problem, &gemm, &not_a_gemm) == HONE_OK &&
                  (gemm.pitches[HONE_GEMM_A] || gemm.pitches[HONE_GEMM_B] || gemm.pitches[HONE_GEMM_C]);
    enum hone_status status = padded ? hone_gemm_check_args(&gemm, &data->plan, err) : HONE_OK;
    for (size_t position = 0; padded && status == HONE_OK && position <= HONE_GEMM_C; position++)
        poison_gaps(data, set, position, hone_gemm_operand(&gemm, position));
    hone_gemm_clear(&gemm);
    return status;
}

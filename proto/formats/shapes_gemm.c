#include "proto/formats/shapes_gemm.h"

#include "core/tensor.h"

#include <stdio.h>
#include <string.h>

#define OPERANDS 3

static const char *const operand_names[OPERANDS] = { "A", "B", "C" };

struct reading {
    struct hone_shape_list *list;
    const struct hone_call *call;
    double sizes[OPERANDS]; /* m, n and k as recorded, whatever overrides them */
    enum hone_layout layouts[OPERANDS];
    bool skipped;
};

static const struct hone_variable *variable_of(const struct hone_shape_list *list, const char *name,
                                               enum hone_variable_type type)
{
    const struct hone_variable *variable = hone_variables_find(list->variables, name);
    return variable && variable->type == type ? variable : NULL;
}

bool hone_shape_list_takes_gemms(const struct hone_shape_list *list)
{
    return variable_of(list, "m", HONE_VARIABLE_SIZE) && variable_of(list, "n", HONE_VARIABLE_SIZE) &&
           variable_of(list, "k", HONE_VARIABLE_SIZE);
}

/* The field, or `fallback` if it is empty. */
static const char *field_or(const struct reading *reading, enum hone_call_field field, const char *fallback)
{
    return reading->call->fields[field][0] ? reading->call->fields[field] : fallback;
}

/* An empty field leaves `number` as it is. */
static enum hone_status read_number(const struct reading *reading, enum hone_call_field field, double *number,
                                    struct hone_error *err)
{
    long double parsed = *number;
    const char *text = field_or(reading, field, NULL);
    if (text && !hone_parse_decimal(text, &parsed))
        return hone_fail(err, HONE_INVALID, "%s=%s: it must be a decimal number", hone_call_field_names[field], text);
    *number = (double)parsed;
    return HONE_OK;
}

static enum hone_status read_count(const struct reading *reading, enum hone_call_field field, double *count,
                                   struct hone_error *err)
{
    const char *text = field_or(reading, field, "");
    const char *rest = text + strspn(text, "0123456789");
    if (*rest && strcmp(rest, ".0") != 0)
        return hone_fail(err, HONE_INVALID, "%s is %s, but must be a whole number", hone_call_field_names[field], text);
    return read_number(reading, field, count, err);
}

/* Libraries log the calls that have nothing to do, too. */
static void skip_empty(struct reading *reading, enum hone_call_field field)
{
    hone_shape_remark(reading->list, HONE_REMARK_EMPTY, "skipped, since %s is 0", hone_call_field_names[field]);
    reading->skipped = true;
}

static enum hone_status read_sizes(struct reading *reading, struct hone_error *err)
{
    struct hone_shape_list *list = reading->list;
    for (enum hone_call_field field = HONE_CALL_M; field <= HONE_CALL_K && !reading->skipped; field++) {
        const struct hone_variable *variable = variable_of(list, hone_call_field_names[field], HONE_VARIABLE_SIZE);
        const char *text = field_or(reading, field, "");
        long double size = 0;
        if (hone_parse_decimal(text, &size) && size == 0 && !hone_variable_is_set(list->fixed, variable))
            skip_empty(reading, field);
        else
            HONE_TRY(hone_shape_set(list, variable, text, err));
        reading->sizes[field] = (double)size;
    }
    return HONE_OK;
}

/* Conjugating real numbers changes nothing, so C is T. */
static enum hone_status blas_layout(const struct reading *reading, int operand, const char **layout,
                                    struct hone_error *err)
{
    const char *letter = operand < 2 ? field_or(reading, HONE_CALL_TRANS_A + operand, "N") : "N";
    if (letter[1] || !strchr("NTCntc", letter[0]))
        return hone_fail(err, HONE_INVALID, "trans%s is %s, but must be N, T or C", operand_names[operand], letter);
    *layout = hone_layout_names[strchr("Nn", letter[0]) ? HONE_COLUMN : HONE_ROW];
    return HONE_OK;
}

/* hone's C is the output, which these libraries call D where they have both. */
static enum hone_status read_tensor(struct reading *reading, int operand, struct hone_error *err)
{
    struct hone_shape_list *list = reading->list;
    const char *name = operand_names[operand], *layout;
    const char *type = field_or(reading, HONE_CALL_A_TYPE + operand, field_or(reading, HONE_CALL_PRECISION, ""));
    type = operand == 2 ? field_or(reading, HONE_CALL_D_TYPE, type) : type;
    HONE_TRY(blas_layout(reading, operand, &layout, err));
    layout = field_or(reading, HONE_CALL_A_LAYOUT + operand, layout);
    if (!type[0])
        return hone_fail(err, HONE_INVALID, "%s has no dtype", name);

    const struct hone_variable *variable = variable_of(list, name, HONE_VARIABLE_TENSOR);
    const cJSON *override = variable ? hone_variable_get(list->fixed, variable) : NULL;
    const char *dtype = override ? override->valuestring : hone_call_dtype(type);
    bool known_layout = hone_layout_parse(layout, &reading->layouts[operand], err) == HONE_OK;
    if (!dtype || !(known_layout || strchr(dtype, ':'))) {
        hone_shape_remark(list, HONE_REMARK_TENSOR, "skipped, since hone has no %s %s, which %s has",
                          dtype ? "layout" : "dtype", dtype ? layout : type, name);
        reading->skipped = true;
        return HONE_OK;
    }
    char text[256];
    snprintf(text, sizeof text, "%s:%s", dtype, layout);
    if (variable)
        return hone_shape_set(list, variable, text, err);
    hone_shape_remark(list, HONE_REMARK_NO_TENSOR, "ignoring %s=%s, since the operation declares no such tensor", name,
                      text);
    return HONE_OK;
}

/* An operation that has a size or attribute of this name takes the value, and nothing is lost. The built-in GEMMs'
 * attributes take none: a log stands for the dense problems, whose configs the others borrow. */
static enum hone_status offer(struct reading *reading, const char *name, double value, bool *taken,
                              struct hone_error *err)
{
    char text[32];
    const struct hone_variable *variable = hone_variables_find(reading->list->variables, name);
    snprintf(text, sizeof text, "%.17g", value);
    *taken = variable && (!variable->builtin || variable->is_users || variable->type == HONE_VARIABLE_SIZE);
    return *taken ? hone_shape_set(reading->list, variable, text, err) : HONE_OK;
}

/* A is m by k, B is k by n, and C and D are m by n. A leading dimension of 0 asks for the dense one. */
static enum hone_status read_pitch(struct reading *reading, enum hone_call_field field, struct hone_error *err)
{
    int operand = field == HONE_CALL_LDD ? 2 : (int)(field - HONE_CALL_LDA);
    double rows = reading->sizes[operand == 1 ? HONE_CALL_K : HONE_CALL_M];
    double columns = reading->sizes[operand == 0 ? HONE_CALL_K : HONE_CALL_N];
    bool by_row = reading->layouts[operand] == HONE_ROW, taken;
    double dense = by_row ? columns : rows, lines = by_row ? rows : columns, pitch = 0;
    HONE_TRY(read_count(reading, field, &pitch, err));
    pitch = pitch > 0 ? pitch : dense;
    HONE_TRY(offer(reading, hone_call_field_names[field], pitch, &taken, err));
    if (!taken && pitch != dense && lines > 1)
        hone_shape_remark(reading->list, HONE_REMARK_PITCH,
                          "%s=%.0f is read as %.0f, since the operation takes dense tensors from a log",
                          hone_call_field_names[field], pitch, dense);
    return HONE_OK;
}

/* A log may hold any text for these: a complex number, or a pointer to device memory. */
static enum hone_status read_scalar(struct reading *reading, enum hone_call_field field, double plain,
                                    struct hone_error *err)
{
    double value = plain;
    bool taken = false, is_number = read_number(reading, field, &value, err) == HONE_OK;
    if (is_number && field_or(reading, field, NULL))
        HONE_TRY(offer(reading, hone_call_field_names[field], value, &taken, err));
    if (!taken && (!is_number || value != plain))
        hone_shape_remark(
            reading->list, HONE_REMARK_SCALARS, "%s=%s is read as %g, since the operation takes no %s from a log",
            hone_call_field_names[field], field_or(reading, field, ""), plain, hone_call_field_names[field]);
    return HONE_OK;
}

static enum hone_status read_weight(struct reading *reading, struct hone_error *err)
{
    char text[32];
    double batch = 1, count = 1;
    bool taken;
    for (enum hone_call_field field = HONE_CALL_BATCH; field <= HONE_CALL_REPEATS; field++) {
        double factor = 1;
        HONE_TRY(read_count(reading, field, &factor, err));
        *(field == HONE_CALL_BATCH ? &batch : &count) *= factor;
        if (factor == 0) {
            skip_empty(reading, field);
            return HONE_OK;
        }
    }
    HONE_TRY(offer(reading, "batch_count", batch, &taken, err));
    if (!taken)
        HONE_TRY(offer(reading, "batch", batch, &taken, err));
    if (!taken && batch > 1) {
        hone_shape_remark(reading->list, HONE_REMARK_BATCH,
                          "batch_count=%.0f is read as %.0f single products, since the operation has no batches", batch,
                          batch);
        count *= batch;
    }
    snprintf(text, sizeof text, "%.17g", count);
    return count == 1 ? HONE_OK : hone_shape_set(reading->list, &hone_shape_weight, text, err);
}

static void remark_on_arithmetic(const struct reading *reading)
{
    const char *epilogue = field_or(reading, HONE_CALL_EPILOGUE, NULL);
    const char *compute = field_or(reading, HONE_CALL_COMPUTE_TYPE, "f32_r");
    const char *dtype = hone_call_dtype(strncmp(compute, "c_", 2) == 0 ? compute + 2 : compute);
    if (epilogue)
        hone_shape_remark(reading->list, HONE_REMARK_EPILOGUE, "only the product is read, without its %s", epilogue);
    if (!dtype || !hone_mentions("fp32 fp64 int32", dtype))
        hone_shape_remark(reading->list, HONE_REMARK_PRECISION,
                          "ignoring the compute type %s, since the operation chooses its own", compute);
}

enum hone_status hone_shape_add_call(struct hone_shape_list *list, const struct hone_call *call, struct hone_error *err)
{
    struct reading reading = { .list = list, .call = call };
    const char *function = call->fields[HONE_CALL_FUNCTION];
    if (!hone_shape_list_takes_gemms(list))
        return hone_fail(err, HONE_INVALID,
                         "this is a GEMM call, but the operation does not have the sizes m, n and k");
    if (!function[0])
        return hone_fail(err, HONE_INVALID, "the function is not named; add one, such as -f gemm");
    if (!hone_call_is_plain_gemm(function)) {
        hone_shape_remark(list, HONE_REMARK_FUNCTION, "skipped, since %s is not a plain GEMM", function);
        return HONE_OK;
    }
    HONE_TRY(hone_shape_begin(list, err));
    HONE_TRY(read_sizes(&reading, err));
    for (int operand = 0; operand < OPERANDS && !reading.skipped; operand++)
        HONE_TRY(read_tensor(&reading, operand, err));
    if (!reading.skipped)
        HONE_TRY(read_weight(&reading, err));
    if (reading.skipped)
        return HONE_OK;
    for (enum hone_call_field field = HONE_CALL_LDA; field <= HONE_CALL_LDD; field++)
        HONE_TRY(read_pitch(&reading, field, err));
    HONE_TRY(read_scalar(&reading, HONE_CALL_ALPHA, 1, err));
    HONE_TRY(read_scalar(&reading, HONE_CALL_BETA, 0, err));
    remark_on_arithmetic(&reading);
    return hone_shape_end(list, err);
}

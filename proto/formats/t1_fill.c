/* What T1's arguments and references hold: FillType and the fields that go with it. */
#include "proto/formats/t1_arguments.h"

#include <math.h>

enum fill { NO_FILL = -1, CONSTANT, RANDOM, GENERATOR, BINARY_RAW, SCRIPT, BINARY_HDF };
static const char *const fill_names[] = { "Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF" };

static enum hone_status read_lane(struct t1_reader *reader, cJSON *json, void *lanes, struct hone_error *err)
{
    struct t1_expr value;
    HONE_TRY(hone_t1_expr(reader, json, T1_PER_CONFIG, &value, err));
    return cJSON_AddItemToArray(lanes, cJSON_CreateString(value.text)) ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_t1_scalar(struct t1_reader *reader, const cJSON *json, struct t1_argument *arg,
                                struct hone_error *err)
{
    int fill = CONSTANT, lanes = (int)hone_json_number(arg->json, "lanes", 1);
    HONE_TRY(hone_t1_choice(json, "FillType", fill_names, HONE_COUNT(fill_names), &fill, err));
    if (arg->custom)
        return hone_fail(err, HONE_UNSUPPORTED, "Type: a custom Scalar has no value; pass it as a Vector of Size 1");
    if (fill != CONSTANT && fill != RANDOM) /* Both tuners take a random scalar's FillValue as it is. */
        return hone_fail(err, HONE_UNSUPPORTED, "FillType: a Scalar takes its value from FillValue");
    cJSON *values = cJSON_AddArrayToObject(arg->json, "value");
    HONE_TRY(hone_t1_each(reader, json, "FillValue", read_lane, values, err));
    int given = cJSON_GetArraySize(values);
    if (given != 1 && given != lanes)
        return hone_fail(err, HONE_INVALID, "FillValue: give one value%s", lanes > 1 ? ", or one for each lane" : "");
    if (given == 1)
        hone_json_put(arg->json, "value", cJSON_DetachItemFromArray(values, 0));
    return HONE_OK;
}

static enum hone_status fill_random(struct t1_reader *reader, const cJSON *json, cJSON *content, struct hone_error *err)
{
    struct t1_expr bound = { 0 };
    const cJSON *seed = hone_json_get(json, "RandomSeed");
    if (hone_json_get(json, "FillValue"))
        HONE_TRY_IN(hone_t1_expr(reader, hone_json_get(json, "FillValue"), T1_FIXED, &bound, err), err, "FillValue");
    if (seed && !hone_json_is_integer(seed))
        return hone_fail(err, HONE_INVALID, "RandomSeed: must be a whole number below 2^53");
    double range[] = { fmin(0, bound.value), fmax(0, bound.value) };
    /* Kernel Tuner ignores the bound, so its files may say 0, and zeros would hide a wrong result. */
    hone_json_put(content, "random", bound.value != 0 ? cJSON_CreateDoubleArray(range, 2) : cJSON_CreateTrue());
    if (seed)
        hone_json_put_copy(content, "seed", seed);
    return HONE_OK;
}

static enum hone_status fill_from_file(struct t1_reader *reader, const char *name, struct t1_argument *arg,
                                       cJSON *content, struct hone_error *err)
{
    struct hone_data_file *file;
    HONE_TRY(hone_data_files_add(reader->context.data, reader->context.directory, name, &file, err));
    if (arg->items == 0)
        arg->items = ceil((double)file->size / (arg->per_item * (double)hone_dtypes[arg->dtype].size));
    HONE_TRY(hone_data_file_fits(file, arg->dtype, arg->items * arg->per_item, err));
    return cJSON_AddStringToObject(content, "blob", file->hash.text) ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_t1_content(struct t1_reader *reader, const cJSON *json, struct t1_argument *arg,
                                 const char *member, struct hone_error *err)
{
    struct t1_expr expr;
    int fill = hone_json_get(json, "FillValue") ? CONSTANT : NO_FILL;
    HONE_TRY(hone_t1_choice(json, "FillType", fill_names, HONE_COUNT(fill_names), &fill, err));
    const char *key = fill == CONSTANT ? "FillValue" : "DataSource";
    const cJSON *source = hone_json_get(json, key);
    if (fill == NO_FILL)
        return hone_json_get(json, "DataSource") ? hone_fail(err, HONE_INVALID, "'FillType' is missing") : HONE_OK;
    if (fill == SCRIPT || fill == BINARY_HDF)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "FillType: hone does not %s; save the data as a raw or .npy file, and use BinaryRaw",
                         fill == SCRIPT ? "run scripts" : "read HDF5");
    if (arg->custom && fill != BINARY_RAW && !(fill == CONSTANT && hone_json_number(json, key, 1) == 0))
        return hone_fail(err, HONE_UNSUPPORTED, "FillType: a custom type can only be BinaryRaw, or Constant 0");
    if (fill == RANDOM)
        return fill_random(reader, json, cJSON_AddObjectToObject(arg->json, member), err);
    if (!source)
        return hone_fail(err, HONE_INVALID, "FillType %s needs a %s", fill_names[fill], key);

    if (fill == BINARY_RAW) {
        cJSON *content = cJSON_AddObjectToObject(arg->json, member);
        HONE_TRY_IN(fill_from_file(reader, source->valuestring, arg, content, err), err, "%s", key);
        return HONE_OK;
    }
    HONE_TRY_IN(hone_t1_expr(reader, source, fill == CONSTANT ? T1_FIXED : T1_PER_ELEMENT, &expr, err), err, "%s", key);
    return cJSON_AddStringToObject(arg->json, member, expr.text) ? HONE_OK : hone_no_memory(err);
}

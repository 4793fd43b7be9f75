#include "proto/formats/t1_arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum memory { SCALAR, VECTOR, LOCAL, SYMBOL };
static const char *const memory_names[] = { "Scalar", "Vector", "Local", "Symbol" };

static const char *const access_names[] = {
    [HONE_READ] = "ReadOnly", [HONE_WRITE] = "WriteOnly", [HONE_READ_WRITE] = "ReadWrite"
};

static const struct hone_field argument_fields[] = {
    { "Type", cJSON_String, true },
    { "MemoryType", cJSON_String, true },
    { "TypeSize", cJSON_Number, false },
    { "AccessType", cJSON_String, false },
    { "Output", cJSON_Number | HONE_JSON_BOOL, false },
    { "MemType", T1_ANY, false },
    T1_FILL_FIELDS,
};

/* As in T1's schema, int8 and int16 are scalars, while float16 is sixteen floats. */
static enum hone_status parse_type(const char *name, enum hone_dtype *dtype, unsigned *lanes, struct hone_error *err)
{
    static const char *const widths[] = { "2", "3", "4", "8", "16" };
    static const char *const known[] = { "bool",  "int8",   "uint8", "int16", "uint16", "int32",  "uint32",
                                         "int64", "uint64", "half",  "float", "double", "float4", "custom" };
    struct hone_label base;
    size_t length = strcspn(name, "0123456789");
    snprintf(base.text, sizeof base.text, "%.*s", (int)length, name);
    bool scalar = hone_dtype_parse(name, dtype, err) == HONE_OK;
    *lanes = 1;
    if (scalar && strcasecmp(name, "float16") != 0)
        return HONE_OK;
    if (hone_name_index(name + length, widths, HONE_COUNT(widths)) < 0 ||
        hone_dtype_parse(base.text, dtype, err) != HONE_OK)
        return hone_fail(err, HONE_INVALID, "Type: unknown type '%s'; %s", name,
                         hone_suggest(name, known, HONE_COUNT(known)).text);
    *lanes = (unsigned)strtoul(name + length, NULL, 10);
    return HONE_OK;
}

static enum hone_status read_type(const cJSON *json, struct t1_argument *arg, struct hone_error *err)
{
    const char *name = hone_json_text(json, "Type", "");
    double stated = hone_json_number(json, "TypeSize", 0);
    unsigned lanes = 1;
    arg->custom = strcasecmp(name, "custom") == 0;
    if (arg->custom) {
        arg->dtype = HONE_U8;
        arg->per_item = stated;
        if (stated < 1 || !hone_json_is_integer(hone_json_get(json, "TypeSize")))
            return hone_fail(err, HONE_INVALID, "TypeSize: a custom type needs its size in bytes");
    } else {
        HONE_TRY(parse_type(name, &arg->dtype, &lanes, err));
        arg->per_item = lanes == 3 ? 4 : lanes;
        double bytes = arg->per_item * (double)hone_dtypes[arg->dtype].size;
        if (stated != 0 && stated != bytes)
            return hone_fail(err, HONE_INVALID, "TypeSize: in OpenCL, %s takes %g bytes, not %g", name, bytes, stated);
    }
    cJSON_AddStringToObject(arg->json, "dtype", hone_dtypes[arg->dtype].name);
    if (lanes > 1)
        cJSON_AddNumberToObject(arg->json, "lanes", lanes);
    return HONE_OK;
}

static enum hone_status read_buffer(struct t1_reader *reader, const cJSON *json, bool local, struct t1_argument *arg,
                                    struct hone_error *err)
{
    struct t1_expr size = { 0 };
    int access = HONE_READ_WRITE;
    if (hone_json_get(json, "Size"))
        HONE_TRY_IN(hone_t1_count(reader, hone_json_get(json, "Size"), local ? T1_PER_CONFIG : T1_FIXED, &size, err),
                    err, "Size");
    arg->items = size.value;
    if (!local) {
        HONE_TRY(hone_t1_choice(json, "AccessType", access_names, HONE_COUNT(access_names), &access, err));
        HONE_TRY(hone_t1_content(reader, json, arg, "fill", err));
    }
    if (!size.text && arg->items == 0)
        return hone_fail(err, HONE_INVALID, "'Size' is missing");
    if (access == HONE_READ && (hone_json_flag(json, "Output") || hone_json_number(json, "Output", 0) != 0))
        access = HONE_READ_WRITE;
    arg->output = !local && access != HONE_READ;

    double scale = arg->custom ? arg->per_item : 1;
    if (arg->items > 0)
        cJSON_AddNumberToObject(arg->json, "size", arg->items * scale);
    else
        cJSON_AddStringToObject(arg->json, "size",
                                arg->custom ? hone_region_format(&reader->region, "(%s) * %.0f", size.text, scale)
                                            : size.text);
    cJSON_AddStringToObject(arg->json, "access", local ? "local" : hone_access_names[access]);
    return HONE_OK;
}

/* Arguments go by position, so a name may be absent or repeated. */
static const char *choose_name(struct t1_reader *reader, const struct t1_arguments *args, const char *name)
{
    if (!name[0])
        name = hone_region_format(&reader->region, "argument_%zu", args->count);
    while (name && hone_name_index(name, args->names, args->count) >= 0)
        name = hone_region_format(&reader->region, "%s_%zu", name, args->count);
    return name;
}

static enum hone_status read_argument(struct t1_reader *reader, cJSON *json, void *state, struct hone_error *err)
{
    struct t1_arguments *args = state;
    int memory = VECTOR;
    if (args->count == HONE_MAX_ARGS)
        return hone_fail(err, HONE_INVALID, "there are more arguments than the limit of %d", HONE_MAX_ARGS);
    HONE_TRY(hone_t1_check(json, argument_fields, HONE_COUNT(argument_fields), err));
    HONE_TRY(hone_t1_choice(json, "MemoryType", memory_names, HONE_COUNT(memory_names), &memory, err));
    if (memory == SYMBOL)
        return hone_fail(err, HONE_UNSUPPORTED, "MemoryType: OpenCL has no symbols; pass it as a Vector or a Scalar");

    const char *name = choose_name(reader, args, hone_json_text(json, "Name", ""));
    struct t1_argument *arg = &args->items[args->count];
    args->names[args->count++] = name;
    arg->json = hone_json_push_object(hone_json_get(reader->document, "args"));
    if (!cJSON_AddStringToObject(arg->json, "name", name))
        return hone_no_memory(err);
    HONE_TRY(read_type(json, arg, err));
    return memory == SCALAR ? hone_t1_scalar(reader, json, arg, err)
                            : read_buffer(reader, json, memory == LOCAL, arg, err);
}

enum hone_status hone_t1_arguments(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err)
{
    struct t1_arguments args = { .method = -1 };
    bool has_output = false;
    cJSON_AddArrayToObject(reader->document, "args");
    HONE_TRY(hone_t1_each(reader, kernel, "Arguments", read_argument, &args, err));
    for (size_t i = 0; i < args.count; i++)
        has_output |= args.items[i].output;
    if (!has_output)
        return hone_fail(err, HONE_INVALID,
                         "Arguments: none is a WriteOnly or ReadWrite Vector, so nothing can be checked");
    return hone_t1_each(reader, kernel, "ReferenceArguments", hone_t1_reference, &args, err);
}

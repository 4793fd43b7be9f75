#include "core/specialisation.h"

#include "core/alignment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_MACRO_NAME 63

const char *const hone_treatment_names[HONE_TREATMENT_COUNT] = { "specialised", "do_not_specialise", "constexpr" };

static enum hone_status check_constexpr(const struct hone_operation *op, const struct hone_arg *arg,
                                        struct hone_error *err)
{
    if (arg->arg_class != HONE_ARG_SCALAR)
        return hone_fail(err, HONE_INVALID, "only a scalar can be constexpr");
    if (!hone_is_identifier(arg->name) || strlen(arg->name) > MAX_MACRO_NAME)
        return hone_fail(err, HONE_INVALID,
                         "a constexpr argument is a macro, so name it with up to %d letters, digits and underscores",
                         MAX_MACRO_NAME);
    if (hone_json_get(hone_json_get(op->document, "params"), arg->name) ||
        hone_json_get(hone_json_get(op->document, "defines"), arg->name))
        return hone_fail(err, HONE_INVALID, "a constexpr argument is a macro, but a parameter or define has that name");
    return HONE_OK;
}

/* Scalars are mostly sizes, whose values would leave each bucket a single shape. */
enum hone_status hone_treatment_parse(const struct hone_operation *op, const char *name, struct hone_arg *arg,
                                      struct hone_error *err)
{
    arg->treatment = hone_arg_is_shared(arg) ? HONE_SPECIALISED : HONE_DO_NOT_SPECIALISE;
    if (!name)
        return HONE_OK;
    int treatment = hone_name_index(name, hone_treatment_names, HONE_TREATMENT_COUNT);
    if (treatment < 0)
        return hone_fail(err, HONE_INVALID, "unknown class '%s'; %s", name,
                         hone_suggest(name, hone_treatment_names, HONE_TREATMENT_COUNT).text);
    if (arg->arg_class != HONE_ARG_SCALAR && !hone_arg_is_shared(arg))
        return hone_fail(err, HONE_INVALID, "only a scalar, an input or an output has one");
    arg->treatment = (enum hone_treatment)treatment;
    return treatment == HONE_CONSTEXPR ? check_constexpr(op, arg, err) : HONE_OK;
}

static enum hone_status parse_bucket(struct hone_operation *op, const cJSON *json, bool *seen, struct hone_error *err)
{
    int dim = hone_name_index(json->string, op->shape, op->shape_count);
    const char *rule = cJSON_IsString(json) ? json->valuestring : "";
    if (dim < 0)
        return hone_fail(err, HONE_INVALID, "'shape' has no such size; %s",
                         hone_suggest(json->string, op->shape, op->shape_count).text);
    if (seen[dim])
        return hone_fail(err, HONE_INVALID, "it is given twice");
    seen[dim] = true;
    if (hone_json_is_integer(json) && json->valuedouble >= 1)
        op->buckets[dim].multiple = json->valuedouble > 1 ? (int64_t)json->valuedouble : 0;
    else if (strcmp(rule, "power_of_two") == 0)
        op->buckets[dim].power_of_two = true;
    else if (strcmp(rule, "exact") != 0)
        return hone_fail(err, HONE_INVALID,
                         "must be \"exact\", \"power_of_two\", or a whole number of 1 or more for its next multiple");
    return HONE_OK;
}

enum hone_status hone_buckets_parse(struct hone_operation *op, struct hone_error *err)
{
    bool seen[HONE_MAX_DIMS] = { false };
    const cJSON *json;
    cJSON_ArrayForEach (json, hone_json_get(op->document, "buckets"))
        HONE_TRY_IN(parse_bucket(op, json, seen, err), err, "buckets.%s", json->string);
    return HONE_OK;
}

bool hone_has_buckets(const struct hone_operation *op)
{
    for (size_t i = 0; i < op->shape_count; i++)
        if (op->buckets[i].power_of_two || op->buckets[i].multiple)
            return true;
    return false;
}

/* Names are matched as hone_problem_size() does, since a competitor may spell a size in another letter case. */
static struct hone_bucket bucket_named(const struct hone_operation *op, const char *name)
{
    int dim = hone_name_index(name, op->shape, op->shape_count);
    for (size_t i = 0; dim < 0 && i < op->shape_count; i++)
        dim = strcasecmp(op->shape[i], name) == 0 ? (int)i : -1;
    return dim < 0 ? (struct hone_bucket){ 0 } : op->buckets[dim];
}

int64_t hone_bucket_of(const struct hone_operation *op, const char *name, int64_t size)
{
    struct hone_bucket bucket = bucket_named(op, name);
    if (bucket.power_of_two && size > 1)
        return INT64_C(1) << (64 - __builtin_clzll((uint64_t)size - 1));
    return bucket.multiple ? howmany(size, bucket.multiple) * bucket.multiple : size;
}

/* The rules are named too, so that a key made under other rules never matches. */
static void print_bucket(FILE *out, const struct hone_binding *binding)
{
    const struct hone_operation *signature = binding->problem->signature;
    struct hone_problem top = *binding->problem;
    for (size_t i = 0; i < signature->shape_count; i++)
        top.shape[i] = hone_bucket_of(binding->op, signature->shape[i], top.shape[i]);
    fputs(hone_problem_key(&top).text, out);
    for (size_t i = 0; i < signature->shape_count; i++) {
        struct hone_bucket bucket = bucket_named(binding->op, signature->shape[i]);
        if (bucket.power_of_two)
            fprintf(out, "; %s up to a power of two", signature->shape[i]);
        else if (bucket.multiple)
            fprintf(out, "; %s up to a multiple of %" PRId64, signature->shape[i], bucket.multiple);
    }
}

static bool depends_on_config(const struct hone_arg *scalar)
{
    uint64_t params = 0;
    for (unsigned lane = 0; lane < scalar->lanes; lane++)
        params |= hone_expr_params(scalar->value[lane]);
    return params != 0;
}

static enum hone_status print_width_class(FILE *out, const struct hone_binding *binding, const struct hone_arg *arg,
                                          struct hone_error *err)
{
    struct hone_plan_arg scalar;
    bool wide = false;
    HONE_TRY_IN(hone_plan_scalar(binding, arg, &scalar, err), err, "argument %s", arg->name);
    for (unsigned lane = 0; lane < arg->lanes; lane++)
        wide |= hone_plan_lane(&scalar, lane).integer < INT32_MIN || hone_plan_lane(&scalar, lane).integer > INT32_MAX;
    fputs(!wide ? "i32" : hone_dtypes[scalar.dtype].min < 0 ? "i64" : "u64", out);
    return HONE_OK;
}

/* A value that depends on the config is no property of the problem, and reaches only the kernel's key. */
static enum hone_status print_argument(FILE *out, const struct hone_binding *binding, size_t position,
                                       struct hone_error *err)
{
    const struct hone_arg *arg = &binding->op->args[position];
    const struct hone_dtype_info *dtype = &hone_dtypes[hone_plan_dtype(binding, arg)];
    bool has_value = arg->arg_class == HONE_ARG_SCALAR && !depends_on_config(arg);
    struct hone_literal literal;
    fprintf(out, " %s:", arg->name);
    if (has_value && arg->treatment == HONE_DO_NOT_SPECIALISE && dtype->epsilon == 0)
        return print_width_class(out, binding, arg, err);
    fputs(dtype->name, out);
    if (arg->treatment == HONE_DO_NOT_SPECIALISE)
        return HONE_OK;
    if (hone_arg_is_shared(arg))
        fputs(hone_is_aligned(binding, position) ? ",aligned" : ",unaligned", out);
    if (has_value) {
        HONE_TRY(hone_plan_literal(binding, arg, &literal, err));
        fprintf(out, "=%s", literal.text);
    }
    return HONE_OK;
}

static enum hone_status print_arguments(FILE *out, const struct hone_binding *binding, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    fputs(op->arg_count ? " |" : "", out);
    for (int treatment = 0; treatment < HONE_TREATMENT_COUNT; treatment++)
        for (size_t i = 0; i < op->arg_count; i++)
            if ((int)op->args[i].treatment == treatment &&
                (op->args[i].arg_class == HONE_ARG_SCALAR || hone_arg_is_shared(&op->args[i])))
                HONE_TRY(print_argument(out, binding, i, err));
    return HONE_OK;
}

static enum hone_status make_key(const struct hone_binding *binding, struct hone_specialisation *specialisation,
                                 struct hone_error *err)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return hone_no_memory(err);
    print_bucket(out, binding);
    enum hone_status status = print_arguments(out, binding, err);
    if (fclose(out) != 0)
        status = hone_no_memory(err);
    if (status == HONE_OK) {
        specialisation->key = hone_hash_chain(hone_hash_bytes(text, size), binding->op->op);
        hone_append(specialisation->text, sizeof specialisation->text, "%s", text);
        hone_mend_utf8(specialisation->text);
    }
    free(text);
    return status;
}

enum hone_status hone_specialise(const struct hone_binding *binding, struct hone_specialisation *specialisation,
                                 struct hone_plan *launch, struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    *specialisation = (struct hone_specialisation){ 0 };
    HONE_TRY(make_key(binding, specialisation, err));
    if (!launch)
        return HONE_OK;
    if (!op->source)
        return hone_fail(err, HONE_UNSUPPORTED, "%s %s; 'hone best' gives its config", op->name,
                         op->replay    ? "is a recording, which has no source"
                         : op->command ? "is built by its own command"
                                       : "is in a language that hone cannot build");
    HONE_TRY(hone_plan_make(binding, &op->launches, launch, err));
    char *source = hone_plan_source(binding, op->source, err);
    if (!source)
        return hone_failure(err);
    specialisation->kernel = hone_hash_chain(op->identity, source);
    for (size_t i = 0; i < launch->launch_count; i++)
        specialisation->kernel = hone_hash_chain(specialisation->kernel, launch->launches[i].launch->kernel);
    free(source);
    return HONE_OK;
}

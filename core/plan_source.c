/* The part of core/plan.h that writes a config's macros. */
#include "core/alignment.h"
#include "core/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Text that ran past its line would become code of its own. */
static enum hone_status print_macro(FILE *out, const char *name, const char *body, struct hone_error *err)
{
    bool escapes = strstr(body, "/*") || strstr(body, "?\?/");
    for (const char *at = body; *at; at++)
        escapes |= iscntrl((unsigned char)*at) || (*at == '\\' && !at[1 + strspn(at + 1, " ")]);
    if (escapes)
        return hone_fail(err, HONE_INVALID, "the value of %s does not fit on one line of a macro", name);
    fprintf(out, "#define %s %s\n", name, body);
    return HONE_OK;
}

/* Pasting could also form a parameter's name, but only from a token that the name begins with. */
static bool may_see(const struct hone_operation *op, const char *source, const char *name)
{
    char start[64];
    if (hone_mentions(source, name) || hone_mentions(op->options, name) || strstr(source, "#include"))
        return true;
    for (int length = 1; strstr(source, "##") && name[length]; length++) {
        snprintf(start, sizeof start, "%.*s", length, name);
        if (hone_mentions(source, start) &&
            (hone_mentions(source, name + length) || name[length - 1] == '_' || isdigit((unsigned char)name[length])))
            return true;
    }
    return false;
}

/* The preprocessor cannot compare text, so NAME=text also defines NAME_text. */
static enum hone_status print_param(FILE *out, const struct hone_param *param, struct hone_value value,
                                    struct hone_error *err)
{
    struct hone_label room;
    enum hone_dtype dtype;
    const char *body = hone_value_macro(value, &room);
    if (value.type == HONE_STRING && hone_is_identifier(body))
        fprintf(out, "#define %s_%s 1\n", param->name, body);
    if (param->type == HONE_PARAM_DTYPE && value.type == HONE_STRING) {
        HONE_TRY(hone_dtype_parse(body, &dtype, err));
        body = hone_dtypes[dtype].c_name;
    }
    return print_macro(out, param->name, body, err);
}

static struct hone_label lane_literal(const struct hone_plan_arg *scalar, unsigned lane)
{
    const struct hone_dtype_info *info = &hone_dtypes[scalar->dtype];
    const char *suffix = scalar->dtype == HONE_UINT32                      ? "U"
                         : scalar->dtype == HONE_INT64                     ? "L"
                         : scalar->dtype == HONE_UINT64                    ? "UL"
                         : info->epsilon > 0 && scalar->dtype != HONE_FP64 ? "f"
                                                                           : "";
    struct hone_value value = hone_plan_lane(scalar, lane);
    struct hone_label room, literal;
    double real = hone_value_real(value);
    if (!isfinite(real))
        snprintf(literal.text, sizeof literal.text, "%s", isnan(real) ? "NAN" : real > 0 ? "INFINITY" : "(-INFINITY)");
    else if (value.type == HONE_INT && value.integer < 0 && value.integer == (int64_t)info->min)
        /* C has no negative constants, and the positive one would not fit the type. */
        snprintf(literal.text, sizeof literal.text, "(%" PRId64 "%s - 1)", value.integer + 1, suffix);
    else
        snprintf(literal.text, sizeof literal.text, signbit(real) ? "(%s%s)" : "%s%s", hone_value_macro(value, &room),
                 suffix);
    return literal;
}

enum hone_status hone_plan_literal(const struct hone_binding *binding, const struct hone_arg *arg,
                                   struct hone_literal *literal, struct hone_error *err)
{
    struct hone_plan_arg scalar;
    char lanes[HONE_MAX_LANES * 32] = "";
    HONE_TRY_IN(hone_plan_scalar(binding, arg, &scalar, err), err, "argument %s", arg->name);
    for (unsigned lane = 0; lane < arg->lanes; lane++)
        hone_append_item(lanes, sizeof lanes, lane_literal(&scalar, lane).text);
    bool is_half = scalar.dtype == HONE_FP16 || scalar.dtype == HONE_BF16; /* which few devices can compute in */
    literal->text[0] = '\0';
    if (arg->lanes == 1)
        hone_append(literal->text, sizeof literal->text, "%s", lanes);
    else
        hone_append(literal->text, sizeof literal->text, "((%s%u)(%s))",
                    hone_dtypes[is_half ? HONE_FP32 : scalar.dtype].c_name, arg->lanes, lanes);
    return HONE_OK;
}

/* A constexpr argument goes by its own name. What is merely known of another must not take a name that a source might
 * use for something else. */
static enum hone_status print_argument(FILE *out, const struct hone_binding *binding, size_t position,
                                       const char *source, struct hone_error *err)
{
    const struct hone_arg *arg = &binding->op->args[position];
    bool is_scalar = arg->arg_class == HONE_ARG_SCALAR;
    struct hone_literal literal;
    char name[128];
    if (!hone_is_identifier(arg->name) ||
        (is_scalar ? arg->treatment == HONE_DO_NOT_SPECIALISE : !hone_arg_is_shared(arg)))
        return HONE_OK;
    snprintf(name, sizeof name, "%s%s",
             arg->treatment == HONE_CONSTEXPR ? ""
             : is_scalar                      ? "HONE_VALUE_"
                                              : "HONE_ALIGNED_",
             arg->name);
    if (arg->treatment != HONE_CONSTEXPR && !may_see(binding->op, source, name))
        return HONE_OK;
    if (!is_scalar)
        return print_macro(out, name, hone_is_aligned(binding, position) ? "1" : "0", err);
    HONE_TRY(hone_plan_literal(binding, arg, &literal, err));
    return print_macro(out, name, literal.text, err);
}

static enum hone_status print_macros(FILE *out, const struct hone_binding *binding, const char *source,
                                     struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    bool has_text = false; /* which may itself name a parameter */
    for (size_t p = 0; p < op->param_count; p++)
        has_text |= binding->slots[HONE_SLOT_PARAMS + p].type == HONE_STRING;
    for (size_t p = 0; p < op->param_count; p++)
        if (has_text || may_see(op, source, op->params[p].name))
            HONE_TRY(print_param(out, &op->params[p], binding->slots[HONE_SLOT_PARAMS + p], err));
    for (size_t i = 0; i < op->define_count; i++) {
        const struct hone_define *define = &op->defines[i];
        struct hone_value value;
        struct hone_label room;
        HONE_TRY_IN(hone_expr_eval(define->value, binding->slots, NULL, &value, err), err, "defines.%s", define->name);
        HONE_TRY(print_macro(out, define->name, hone_value_macro(value, &room), err));
    }
    for (size_t i = 0; i < op->arg_count; i++)
        HONE_TRY(print_argument(out, binding, i, source, err));
    return HONE_OK;
}

char *hone_plan_source(const struct hone_binding *binding, const char *source, struct hone_error *err)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    enum hone_status status = out ? print_macros(out, binding, source, err) : hone_no_memory(err);
    if (out) {
        fprintf(out, "#line 1\n%s", source);
        if (fclose(out) != 0)
            status = hone_no_memory(err);
    }
    if (status == HONE_OK)
        return text;
    free(text);
    return NULL;
}

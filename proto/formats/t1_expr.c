/* T1's expressions are an operation's, but for two things that are written out here: ProblemSize, and a parameter's
 * name where it stands for its whole list, as in max(filter_width). */
#include "proto/formats/t1_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

const struct hone_param *hone_t1_param(const struct t1_reader *reader, const char *name)
{
    for (size_t p = 0; p < reader->param_count; p++)
        if (strcmp(reader->params[p].name, name) == 0)
            return &reader->params[p];
    return NULL;
}

static enum hone_status parse(struct t1_reader *reader, const char *text, enum t1_use use,
                              const struct hone_expr **expr, struct hone_error *err)
{
    struct hone_name names[HONE_MAX_PARAMS + 2];
    size_t count = 0;
    if (reader->problem_size)
        names[count++] = (struct hone_name){ .name = "ProblemSize" };
    for (unsigned p = 0; p < reader->param_count; p++)
        names[count++] = (struct hone_name){ reader->params[p].name, p, UINT64_C(1) << p, NULL };
    if (use == T1_PER_ELEMENT)
        names[count++] = (struct hone_name){ .name = "i" };
    return hone_expr_parse(&reader->region, text, (struct hone_scope){ names, count }, expr, err);
}

/* Expressions have no escapes, so text with both kinds of quote cannot stand in one. */
static enum hone_status print_values(FILE *out, const struct hone_param *param, const char *brackets,
                                     struct hone_error *err)
{
    struct hone_values values = param->values;
    struct hone_label room;
    fputc(brackets[0], out);
    for (uint32_t i = 0; i < values.count; i++) {
        const char *text = hone_value_macro(values.items[i], &room);
        const char *quote = values.items[i].type != HONE_STRING ? "" : strchr(text, '\'') ? "\"" : "'";
        if (quote[0] && strchr(text, quote[0]))
            return hone_fail(err, HONE_INVALID, "%s cannot be used so, since a value of it has both ' and \"",
                             param->name);
        fprintf(out, "%s%s%s%s", i ? ", " : "", quote, text, quote);
    }
    fputc(brackets[1], out);
    return HONE_OK;
}

/* A size of one dimension serves both as a number and as a list. */
static void print_problem_size(FILE *out, const cJSON *sizes, bool as_list)
{
    const cJSON *size;
    as_list |= cJSON_GetArraySize(sizes) > 1;
    fputc(as_list ? '[' : '(', out);
    cJSON_ArrayForEach (size, sizes)
        fprintf(out, "%s%s", size->valuestring, size->next ? ", " : "");
    fputc(as_list ? ']' : ')', out);
}

/* Whether the word between `start` and `end` is indexed, or is all that a function of lists is given. */
static bool is_used_as_list(const char *text, const char *start, const char *end)
{
    static const char *const functions[] = { "max", "min", "len", "sum" };
    end += strspn(end, SPACE);
    if (*end != ')')
        return *end == '[';
    while (start > text && (start[-1] == '(' || isspace((unsigned char)start[-1])))
        start--;
    for (size_t i = 0; i < HONE_COUNT(functions); i++) {
        size_t length = strlen(functions[i]);
        if ((size_t)(start - text) >= length && strncmp(start - length, functions[i], length) == 0)
            return true;
    }
    return false;
}

static enum hone_status print_word(FILE *out, const struct t1_reader *reader, const char *word, bool as_list,
                                   enum t1_use use, struct hone_error *err)
{
    const struct hone_param *param = use == T1_PER_ELEMENT && !strcmp(word, "i") ? NULL : hone_t1_param(reader, word);
    if (param && (as_list || (use != T1_PER_CONFIG && param->values.count == 1)))
        HONE_TRY(print_values(out, param, as_list ? "[]" : "()", err));
    else if (!param && reader->problem_size && strcmp(word, "ProblemSize") == 0)
        print_problem_size(out, reader->problem_size, as_list);
    else
        fputs(word, out);
    /* A word can stand for a million values, as often as it is written. */
    if (reader->written + (size_t)ftell(out) > HONE_MAX_SOURCE_BYTES)
        return hone_fail(err, HONE_INVALID, "with %s written out, the file's expressions pass the limit of %s", word,
                         hone_format_bytes(HONE_MAX_SOURCE_BYTES).text);
    return HONE_OK;
}

/* `text` has been parsed, so its strings are closed. */
static enum hone_status print_text(FILE *out, const struct t1_reader *reader, const char *text, enum t1_use use,
                                   struct hone_error *err)
{
    char word[128];
    for (const char *at = text, *end; *at; at = end) {
        for (end = at; isalnum((unsigned char)*end) || *end == '_';)
            end++;
        if (end > at && (size_t)(end - at) < sizeof word) {
            snprintf(word, sizeof word, "%.*s", (int)(end - at), at);
            HONE_TRY(print_word(out, reader, word, is_used_as_list(text, at, end), use, err));
            continue;
        }
        if (end == at)
            end = 1 + (*at == '\'' || *at == '"' ? strchr(at + 1, *at) : at);
        fwrite(at, 1, (size_t)(end - at), out);
    }
    return HONE_OK;
}

static enum hone_status rewrite(struct t1_reader *reader, const char *text, enum t1_use use, struct t1_expr *expr,
                                struct hone_error *err)
{
    char *result = NULL;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    if (!out)
        return hone_no_memory(err);
    enum hone_status status = print_text(out, reader, text, use, err);
    bool whole = fclose(out) == 0 && status == HONE_OK;
    *expr = (struct t1_expr){ .text = whole ? hone_region_text(&reader->region, result, size) : NULL };
    reader->written += whole ? size : 0;
    free(result);
    return status != HONE_OK || expr->text ? status : hone_no_memory(err);
}

/* Writing the result keeps the operation's identity the same when a list grows but its max() does not. */
static enum hone_status evaluate(struct t1_reader *reader, const struct hone_expr *parsed, struct t1_expr *expr,
                                 struct hone_error *err)
{
    struct hone_value value;
    struct hone_label room;
    HONE_TRY(hone_expr_eval(parsed, NULL, &reader->region, &value, err));
    if (!hone_value_is_number(value) || !isfinite(hone_value_real(value)))
        return hone_fail(err, HONE_INVALID, "\"%.200s\" is not a finite number", expr->text);
    expr->constant = true;
    expr->value = hone_value_real(value);
    expr->text = hone_region_format(&reader->region, "%s", hone_value_macro(value, &room));
    return expr->text ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_t1_expr(struct t1_reader *reader, const cJSON *json, enum t1_use use, struct t1_expr *expr,
                              struct hone_error *err)
{
    const struct hone_expr *parsed;
    struct hone_value value;
    struct hone_label room;
    if (!hone_value_from_json(json, &value))
        return hone_fail(err, HONE_INVALID, "must be a number or an expression in a string");
    const char *written = hone_value_macro(value, &room);
    HONE_TRY(parse(reader, written, use, &parsed, err)); /* So that an error's column is the file's. */
    HONE_TRY(rewrite(reader, written, use, expr, err));
    HONE_TRY(parse(reader, expr->text, use, &parsed, err));

    uint64_t params = hone_expr_params(parsed);
    if (params && use != T1_PER_CONFIG) {
        const char *name = reader->params[__builtin_ctzll(params)].name;
        return hone_fail(err, HONE_INVALID,
                         "all configs share the same data, so it cannot depend on the parameter %s; max(%s) is its "
                         "largest value",
                         name, name);
    }
    bool varies = params || (use == T1_PER_ELEMENT && hone_mentions(expr->text, "i"));
    return varies ? HONE_OK : evaluate(reader, parsed, expr, err);
}

enum hone_status hone_t1_count(struct t1_reader *reader, const cJSON *json, enum t1_use use, struct t1_expr *expr,
                               struct hone_error *err)
{
    HONE_TRY(hone_t1_expr(reader, json, use, expr, err));
    if (expr->constant && (expr->value < 1 || expr->value != floor(expr->value)))
        return hone_fail(err, HONE_INVALID, "must be a whole number, 1 or more, not %s", expr->text);
    return HONE_OK;
}

#include "core/command_template.h"

#include <stdio.h>
#include <string.h>

/* The first '}' outside the expression's own strings, or NULL. */
static const char *closing_brace(const char *at)
{
    for (char quote = 0; *at; at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = *at == quote ? '\0' : quote;
        else if (*at == '\'' || *at == '"')
            quote = *at;
        else if (*at == '}')
            return at;
    }
    return NULL;
}

/* Reads the braces that start at `*at`, and moves past them. */
static enum hone_status parse_braces(struct hone_region *region, const char **at, struct hone_scope scope,
                                     struct hone_template_piece *piece, struct hone_error *err)
{
    const char *start = *at;
    if (start[1] == start[0]) {
        piece->length++;
        *at += 2;
        return HONE_OK;
    }
    if (*start == '}')
        return hone_fail(err, HONE_INVALID, "this '}' closes nothing; write '}}' for a literal one");
    const char *end = closing_brace(start + 1);
    if (!end)
        return hone_fail(err, HONE_INVALID, "this '{' is never closed; write '{{' for a literal one");
    const char *inside = hone_region_text(region, start + 1, (size_t)(end - start - 1));
    *at = end + 1;
    return inside ? hone_expr_parse(region, inside, scope, &piece->value, err) : hone_no_memory(err);
}

enum hone_status hone_template_parse(struct hone_region *region, const char *text, struct hone_scope scope,
                                     struct hone_template *parsed, struct hone_error *err)
{
    size_t most = 1;
    for (const char *at = text; (at = strpbrk(at, "{}")); at++)
        most++;
    *parsed = (struct hone_template){ .pieces = hone_region_alloc(region, most, sizeof *parsed->pieces) };
    if (!parsed->pieces)
        return hone_no_memory(err);
    for (const char *at = text; *at;) {
        struct hone_template_piece *piece = &parsed->pieces[parsed->count++];
        *piece = (struct hone_template_piece){ .text = at, .length = strcspn(at, "{}") };
        at += piece->length;
        ptrdiff_t column = at - text + 1;
        if (*at)
            HONE_TRY_IN(parse_braces(region, &at, scope, piece, err), err, "column %td of \"%.200s\"", column, text);
    }
    return HONE_OK;
}

static enum hone_status print_piece(FILE *out, const struct hone_template_piece *piece, const struct hone_value *slots,
                                    struct hone_error *err)
{
    struct hone_value value;
    struct hone_label room;
    fwrite(piece->text, 1, piece->length, out);
    if (!piece->value)
        return HONE_OK;
    HONE_TRY(hone_expr_eval(piece->value, slots, NULL, &value, err));
    fputs(hone_value_macro(value, &room), out);
    return HONE_OK;
}

enum hone_status hone_template_fill(const struct hone_template *parsed, const struct hone_value *slots, char **text,
                                    struct hone_error *err)
{
    size_t size;
    *text = NULL;
    FILE *out = open_memstream(text, &size);
    if (!out)
        return hone_no_memory(err);
    enum hone_status status = HONE_OK;
    for (size_t i = 0; i < parsed->count && status == HONE_OK; i++)
        status = print_piece(out, &parsed->pieces[i], slots, err);
    return fclose(out) == 0 ? status : hone_no_memory(err);
}

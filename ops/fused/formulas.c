/* The part of ops/fused/parser.h that reads expressions, by precedence climbing. */
#include "ops/fused/parser.h"

#include <ctype.h>
#include <string.h>

/* Python's, from the loosest. */
enum level { CONDITIONAL, OR, AND, NOT, COMPARISON, BAR, AMPERSAND, SUM, PRODUCT, SIGN, POWER, ATOM };

static const struct operator_row {
    const char *symbol, *spelling; /* of its call */
    enum level level;
} infixes[] = { { "if", "where", CONDITIONAL },
                { "or", "or", OR },
                { "and", "and", AND },
                { "<", "<", COMPARISON },
                { "<=", "<=", COMPARISON },
                { ">", ">", COMPARISON },
                { ">=", ">=", COMPARISON },
                { "==", "==", COMPARISON },
                { "!=", "!=", COMPARISON },
                { "|", "or", BAR },
                { "&", "and", AMPERSAND },
                { "+", "+", SUM },
                { "-", "-", SUM },
                { "*", "*", PRODUCT },
                { "/", "/", PRODUCT },
                { "//", "//", PRODUCT },
                { "%", "%", PRODUCT },
                { "**", "pow", POWER },
                { 0 } },
  prefixes[] = { { "not", "not", NOT }, { "~", "not", SIGN }, { "-", "-", SIGN }, { "+", "fp32", SIGN }, { 0 } };

/* NumPy's and PyTorch's names for some functions. */
static const char *const aliases[][2] = { { "maximum", "max" },   { "minimum", "min" },  { "clip", "clamp" },
                                          { "swish", "silu" },    { "float32", "fp32" }, { "float16", "fp16" },
                                          { "bfloat16", "bf16" }, { "uint8", "u8" } };

static enum hone_status parse_level(struct hone_parser *parser, enum level level, unsigned *value);

bool hone_parser_sees(const struct hone_parser *parser, const char *symbol)
{
    return parser->cursor.token.type == HONE_TOKEN_SYMBOL && strcmp(parser->cursor.token.text, symbol) == 0;
}

static void spell(struct hone_parser *parser, const char *before, const char *text, const char *after)
{
    if (!parser->cursor.arguments)
        hone_append(parser->spelling, sizeof parser->spelling, "%s%s%s", before, text, after);
}

/* A line goes on inside brackets, and after an operator. */
enum hone_status hone_parser_take(struct hone_parser *parser, const char *before, const char *after)
{
    struct hone_cursor *cursor = &parser->cursor;
    spell(parser, before, cursor->token.text, after);
    cursor->open_brackets += hone_parser_sees(parser, "(") - hone_parser_sees(parser, ")");
    return hone_token_read(cursor->text, cursor->token.end, cursor->open_brackets > 0 || *after, &cursor->token,
                           parser->err);
}

static size_t here(const struct hone_parser *parser)
{
    return parser->cursor.arguments ? parser->cursor.called_at : parser->cursor.token.at;
}

static enum hone_status expect(struct hone_parser *parser, const char *symbol, const char *padding)
{
    if (!hone_parser_sees(parser, symbol))
        return hone_parser_refuse(parser, here(parser), "expected an operator or '%s'", symbol);
    return hone_parser_take(parser, padding, padding);
}

static enum hone_status expand(struct hone_parser *parser, struct hone_fused_call call, unsigned *value)
{
    struct hone_cursor outer = parser->cursor;
    unsigned nesting = parser->nesting;
    parser->cursor = (struct hone_cursor){ call.kind->definition, .arguments = call.inputs, .called_at = call.at };
    parser->nesting = 0;
    HONE_TRY(hone_parser_take(parser, "", ""));
    HONE_TRY(hone_parse_formula(parser, value));
    parser->cursor = outer;
    parser->nesting = nesting;
    return HONE_OK;
}

static const struct hone_fused_call *constant_behind(const struct hone_fused_graph *graph, unsigned value)
{
    HONE_FOR_CALLS (call, graph)
        if (call->output == value && call->kind == hone_call_named("constant"))
            return call;
    return NULL;
}

/* Small powers are products, which are faster and more exact. */
static enum hone_status apply(struct hone_parser *parser, const char *spelling, size_t count,
                              struct hone_fused_call call, unsigned *value)
{
    call.kind = hone_call_spelled(spelling, count);
    const struct hone_fused_call *power =
        call.kind == hone_call_named("pow") ? constant_behind(parser->graph, call.inputs[1]) : NULL;
    if (power && (power->constant == 2 || power->constant == 3 || power->constant == 4)) {
        call.inputs[1] = call.inputs[0];
        for (int factors = 1; factors < (int)power->constant; factors++)
            HONE_TRY(apply(parser, "*", 2, call, &call.inputs[0]));
        *value = call.inputs[0];
        return HONE_OK;
    }
    return call.kind->role == HONE_CALL_DEFINED ? expand(parser, call, value) : hone_parser_call(parser, call, value);
}

/* Gives the token the function's one spelling, and lists how many arguments it may have. */
static enum hone_status find_function(struct hone_parser *parser, struct hone_token *name, struct hone_label *counts)
{
    const char *known[HONE_FUSED_MAX_CALLS], *wanted = name->text, *found = NULL;
    size_t known_count = 0;
    for (size_t i = 0; i < HONE_COUNT(aliases); i++)
        wanted = strcasecmp(name->text, aliases[i][0]) == 0 ? aliases[i][1] : wanted;
    for (const struct hone_call_kind *kind = hone_call_kinds; kind < hone_call_kinds + hone_call_kind_count; kind++) {
        if (strcasecmp(kind->spelling, wanted) == 0) {
            hone_append(counts->text, sizeof counts->text, "%s%zu", found ? " or " : "", strlen(kind->takes));
            found = kind->spelling;
        }
        if (isalpha((unsigned char)kind->spelling[0]) && kind->takes[0] && kind->gives == 'v' &&
            hone_name_index(kind->spelling, known, known_count) < 0)
            known[known_count++] = kind->spelling;
    }
    if (!found)
        return hone_parser_refuse(parser, name->at, "unknown function '%s'; %s", name->text,
                                  hone_suggest(name->text, known, known_count).text);
    memcpy(name->text, found, strlen(found) + 1);
    return HONE_OK;
}

static enum hone_status parse_call(struct hone_parser *parser, unsigned *value)
{
    struct hone_fused_call call = { .at = here(parser) };
    struct hone_label counts = { "" };
    size_t count = 0;
    unsigned loosest = parser->loosest;
    HONE_TRY(find_function(parser, &parser->cursor.token, &counts));
    struct hone_token name = parser->cursor.token;
    HONE_TRY(hone_parser_take(parser, "", ""));
    HONE_TRY(hone_parser_take(parser, "", ""));
    for (; count == 0 ? !hone_parser_sees(parser, ")") : hone_parser_sees(parser, ","); count++) {
        if (count > 0)
            HONE_TRY(hone_parser_take(parser, "", " "));
        HONE_TRY(hone_parse_formula(parser, &call.inputs[count % HONE_CALL_MAX_INPUTS]));
    }
    if (hone_parser_sees(parser, "="))
        return hone_parser_refuse(parser, here(parser), "arguments have no names, and reductions go along rows");
    HONE_TRY(expect(parser, ")", ""));
    parser->loosest = loosest;
    if (!hone_call_spelled(name.text, count))
        return hone_parser_refuse(parser, call.at, "%s takes %s argument%s, not %zu", name.text, counts.text,
                                  strcmp(counts.text, "1") == 0 ? "" : "s", count);
    return apply(parser, name.text, count, call, value);
}

static const struct operator_row *find_operator(const struct hone_parser *parser, const struct operator_row *row)
{
    while (row->symbol && !hone_parser_sees(parser, row->symbol))
        row++;
    return row->symbol ? row : NULL;
}

static enum hone_status take_operator(struct hone_parser *parser, const struct operator_row *row, const char *before,
                                      const char *after)
{
    if (!parser->cursor.arguments && row->level < parser->loosest)
        parser->loosest = row->level;
    return hone_parser_take(parser, before, after);
}

/* Whether operators of `inner` group as they do without their brackets, where those of `level` are being read. */
static bool needs_no_brackets(const struct hone_parser *parser, enum level inner, enum level level)
{
    const struct operator_row *next = find_operator(parser, infixes);
    bool from_left = inner != CONDITIONAL && inner != COMPARISON && inner != POWER;
    return inner >= level && (!next || next->level < inner || (next->level == inner && from_left));
}

/* The spelling keeps only the brackets that matter. */
static enum hone_status parse_group(struct hone_parser *parser, enum level level, unsigned *value)
{
    unsigned outer = parser->loosest;
    char *open = parser->spelling + strlen(parser->spelling);
    parser->loosest = ATOM;
    HONE_TRY(hone_parser_take(parser, "", ""));
    HONE_TRY(hone_parse_formula(parser, value));
    HONE_TRY(expect(parser, ")", ""));
    bool dropped = !parser->cursor.arguments && strlen(parser->spelling) <= HONE_FUSED_MAX_TEXT &&
                   needs_no_brackets(parser, parser->loosest, level);
    if (dropped) {
        open[strlen(open) - 1] = '\0';
        memmove(open, open + 1, strlen(open));
    }
    parser->loosest = dropped && parser->loosest < outer ? parser->loosest : outer;
    return HONE_OK;
}

static enum hone_status parse_atom(struct hone_parser *parser, enum level level, unsigned *value)
{
    const struct hone_cursor *cursor = &parser->cursor;
    struct hone_token next;
    if (hone_parser_sees(parser, "("))
        return parse_group(parser, level, value);
    if (cursor->token.type == HONE_TOKEN_NAME) {
        HONE_TRY(hone_token_read(cursor->text, cursor->token.end, cursor->open_brackets > 0, &next, parser->err));
        if (strcmp(next.text, "(") == 0)
            return parse_call(parser, value);
        if (cursor->arguments)
            *value = cursor->arguments[cursor->token.text[0] - 'a'];
        else
            HONE_TRY(hone_name_read(parser, &cursor->token, value));
    } else if (cursor->token.type == HONE_TOKEN_NUMBER) {
        HONE_TRY(hone_parser_constant(parser, cursor->token.number, here(parser), value));
    } else if (hone_parser_sees(parser, "rows") || hone_parser_sees(parser, "cols")) {
        HONE_TRY(apply(parser, cursor->token.text, 0, (struct hone_fused_call){ .at = here(parser) }, value));
    } else {
        return hone_parser_refuse(parser, here(parser), "expected a number, a name or '('");
    }
    return hone_parser_take(parser, "", "");
}

static enum hone_status parse_operand(struct hone_parser *parser, enum level level, unsigned *value)
{
    const struct operator_row *prefix = find_operator(parser, prefixes);
    struct hone_fused_call call = { .at = here(parser) };
    if (!prefix)
        return parse_atom(parser, level, value);
    HONE_TRY(take_operator(parser, prefix, "", prefix->level == NOT ? " " : ""));
    HONE_TRY(parse_level(parser, prefix->level, &call.inputs[0]));
    const struct hone_fused_call *number = constant_behind(parser->graph, call.inputs[0]);
    if (number && strcmp(prefix->symbol, "-") == 0)
        return hone_parser_constant(parser, -number->constant, call.at, value);
    return apply(parser, prefix->spelling, 1, call, value);
}

/* What follows `value if`. */
static enum hone_status parse_conditional(struct hone_parser *parser, size_t at, unsigned *value)
{
    struct hone_fused_call call = { .inputs[1] = *value, .at = at };
    HONE_TRY(parse_level(parser, OR, &call.inputs[0]));
    HONE_TRY(expect(parser, "else", " "));
    HONE_TRY(hone_parse_formula(parser, &call.inputs[2]));
    return apply(parser, "where", 3, call, value);
}

/* Reads the operators of `level` and tighter ones. As in Python, a < b < c is a < b and b < c. */
static enum hone_status parse_level(struct hone_parser *parser, enum level level, unsigned *value)
{
    const struct operator_row *infix;
    unsigned middle = 0;
    if (parser->nesting++ > HONE_FUSED_MAX_NESTING)
        return hone_parser_refuse(parser, here(parser), "the expression is nested deeper than the limit of %d",
                                  HONE_FUSED_MAX_NESTING);
    HONE_TRY(parse_operand(parser, level, value));
    for (bool compared = false; (infix = find_operator(parser, infixes)) && infix->level >= level;) {
        bool chained = compared && infix->level == COMPARISON;
        struct hone_fused_call call = { .inputs[0] = chained ? middle : *value, .at = here(parser) };
        struct hone_fused_call both = { .inputs[0] = *value, .at = call.at };
        HONE_TRY(take_operator(parser, infix, " ", " "));
        compared = infix->level == COMPARISON;
        if (infix->level == CONDITIONAL) {
            HONE_TRY(parse_conditional(parser, call.at, value));
            continue;
        }
        HONE_TRY(parse_level(parser, infix->level == POWER ? SIGN : infix->level + 1, &call.inputs[1]));
        HONE_TRY(apply(parser, infix->spelling, 2, call, chained ? &both.inputs[1] : value));
        if (chained)
            HONE_TRY(apply(parser, "and", 2, both, value));
        middle = call.inputs[1];
    }
    parser->nesting--;
    return HONE_OK;
}

enum hone_status hone_parse_formula(struct hone_parser *parser, unsigned *value)
{
    return parse_level(parser, CONDITIONAL, value);
}

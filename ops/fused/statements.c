/* The part of ops/fused/graph.h that reads statements, and tells outputs from temporaries. */
#include "ops/fused/parser.h"

#include <stdlib.h>
#include <string.h>

#define MARK "out"

static bool sees_separator(const struct hone_parser *parser)
{
    return parser->cursor.token.type == HONE_TOKEN_NEWLINE || hone_parser_sees(parser, ";");
}

/* Moves on without spelling. */
static enum hone_status skip(struct hone_parser *parser)
{
    return hone_token_read(parser->cursor.text, parser->cursor.token.end, false, &parser->cursor.token, parser->err);
}

/* Reads "name =" or "out name =". An epilogue's statement may have neither, and then assigns C. */
static enum hone_status parse_target(struct hone_parser *parser, struct hone_fused_name *name)
{
    const struct hone_token *token = &parser->cursor.token;
    struct hone_token next;
    HONE_TRY(hone_token_read(parser->cursor.text, token->end, false, &next, parser->err));
    name->is_marked = strcasecmp(token->text, MARK) == 0 && next.type == HONE_TOKEN_NAME;
    if (name->is_marked) {
        HONE_TRY(skip(parser));
        HONE_TRY(hone_token_read(parser->cursor.text, token->end, false, &next, parser->err));
    }
    name->token = *token;
    if (strcmp(next.text, "=") == 0 && token->type != HONE_TOKEN_NAME)
        return hone_parser_refuse(parser, token->at, "'%s' cannot be assigned", token->text);
    if (strcmp(next.text, "=") == 0) {
        HONE_TRY(hone_parser_take(parser, "", ""));
        return hone_parser_take(parser, " ", " ");
    }
    if (!parser->is_epilogue || name->is_marked)
        return hone_parser_refuse(parser, token->at, "expected a name and '=', as in y = x + 1");
    name->token = (struct hone_token){ HONE_TOKEN_NAME, "C", .at = token->at };
    hone_append(parser->spelling, sizeof parser->spelling, "C = ");
    return HONE_OK;
}

static enum hone_status parse_statement(struct hone_parser *parser)
{
    hone_append(parser->spelling, sizeof parser->spelling, "%s", parser->spelling[0] ? "; " : "");
    struct hone_fused_name name = { .spelled_at = strlen(parser->spelling) };
    HONE_TRY(parse_target(parser, &name));
    HONE_TRY(hone_parse_formula(parser, &name.value));
    if (!sees_separator(parser) && parser->cursor.token.type != HONE_TOKEN_END)
        return hone_parser_refuse(parser, parser->cursor.token.at, "%s",
                                  hone_parser_sees(parser, ")") ? "this bracket closes nothing"
                                                                : "expected an operator, ';' or the end");
    const struct hone_fused_name *known = hone_name_find(parser, name.token.text);
    if (known)
        return hone_parser_refuse(parser, name.token.at, "'%s' is %s; give the new value a name of its own",
                                  name.token.text, known->is_input ? "read as an input" : "assigned already");
    return hone_name_add(parser, name);
}

static enum hone_status check_epilogue(struct hone_parser *parser)
{
    for (const struct hone_fused_name *name = parser->names; name < parser->names + parser->name_count; name++) {
        bool is_c = strcmp(name->token.text, "C") == 0;
        if (!name->is_input && (is_c ? name->is_read : name->is_marked || !name->is_read))
            return hone_parser_refuse(parser, name->token.at, "an epilogue has one output, C, and assigns it last");
    }
    return parser->names[0].is_read ? HONE_OK
                                    : hone_parser_refuse(parser, 0, "an epilogue must read acc, the GEMM's result");
}

/* Stores the outputs, and completes the spelling with the marks that it needs. */
static enum hone_status store_outputs(struct hone_parser *parser, const cJSON *given)
{
    char spelling[sizeof parser->spelling] = "";
    size_t copied = 0;
    for (const struct hone_fused_name *name = parser->names; name < parser->names + parser->name_count; name++) {
        if (name->is_input || (name->is_read && !name->is_marked && !hone_json_get(given, name->token.text)))
            continue;
        HONE_TRY(hone_name_store(parser, name));
        hone_append(spelling, sizeof spelling, "%.*s%s", (int)(name->spelled_at - copied), parser->spelling + copied,
                    name->is_read ? MARK " " : "");
        copied = name->spelled_at;
    }
    hone_append(spelling, sizeof spelling, "%s", parser->spelling + copied);
    if (strlen(spelling) > HONE_FUSED_MAX_TEXT)
        return hone_fail(parser->err, HONE_INVALID, "with its spaces, the expression passes the limit of %d characters",
                         HONE_FUSED_MAX_TEXT);
    memcpy(parser->graph->canonical, spelling, strlen(spelling) + 1);
    return HONE_OK;
}

static enum hone_status parse_text(struct hone_parser *parser, const char *text, const cJSON *given)
{
    unsigned acc;
    if (strnlen(text, HONE_FUSED_MAX_TEXT + 1) > HONE_FUSED_MAX_TEXT)
        return hone_fail(parser->err, HONE_INVALID, "the expression passes the limit of %d characters",
                         HONE_FUSED_MAX_TEXT);
    parser->cursor.text = memcpy(parser->graph->text, text, strlen(text) + 1);
    if (parser->is_epilogue) {
        HONE_TRY(hone_name_read(parser, &(struct hone_token){ HONE_TOKEN_NAME, .text = "acc" }, &acc));
        parser->names[0].is_read = false;
    }
    HONE_TRY(skip(parser));
    while (parser->cursor.token.type != HONE_TOKEN_END)
        HONE_TRY(sees_separator(parser) ? skip(parser) : parse_statement(parser));
    if (!parser->spelling[0])
        return hone_parser_refuse(parser, parser->cursor.token.at, "the expression is empty; write one such as %s",
                                  parser->is_epilogue ? "relu(acc + bias)" : "y = x + 1");
    if (parser->is_epilogue)
        HONE_TRY(check_epilogue(parser));
    HONE_TRY(store_outputs(parser, given));
    hone_fused_settle(parser->graph);
    return HONE_OK;
}

static struct hone_fused_graph *parse(const char *text, const cJSON *given, bool is_epilogue, struct hone_error *err)
{
    struct hone_parser *parser = calloc(1, sizeof *parser);
    struct hone_fused_graph *graph = calloc(1, sizeof *graph);
    if (parser) {
        parser->graph = graph;
        parser->err = err;
        parser->is_epilogue = is_epilogue;
    }
    enum hone_status status = parser && graph ? parse_text(parser, text, given) : hone_no_memory(err);
    free(parser);
    if (status == HONE_OK)
        return graph;
    free(graph);
    return NULL;
}

struct hone_fused_graph *hone_fused_parse(const char *text, const cJSON *given, struct hone_error *err)
{
    return parse(text, given, false, err);
}

struct hone_fused_graph *hone_epilogue_parse(const char *text, struct hone_error *err)
{
    return parse(text, NULL, true, err);
}

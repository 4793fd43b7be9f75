/* ops/fused/parser.h: what the files of the parser share while they read a text into a graph. */
#ifndef HONE_OPS_FUSED_PARSER_H
#define HONE_OPS_FUSED_PARSER_H

#include "ops/fused/tokens.h"

#define HONE_FUSED_MAX_NAMES 256

/* A name of the text. */
struct hone_fused_name {
    struct hone_token token; /* where it is assigned, or first read */
    unsigned value;          /* its register */
    bool is_input, is_read, is_marked;
    size_t spelled_at; /* where its statement starts in the spelling */
};

struct hone_cursor {
    const char *text;
    struct hone_token token; /* the next */
    unsigned open_brackets;

    /* Inside the definition of a call: its inputs, and the place in the user's text that asks for it. */
    const unsigned *arguments;
    size_t called_at;
};

struct hone_parser {
    struct hone_fused_graph *graph;
    struct hone_cursor cursor;
    struct hone_error *err;
    bool is_epilogue;
    unsigned nesting;
    unsigned loosest; /* the level of the loosest operator spelled since the innermost open bracket */
    struct hone_fused_name names[HONE_FUSED_MAX_NAMES];
    size_t name_count;
    char spelling[HONE_FUSED_MAX_TEXT + 2]; /* canonical, but without `out`; a text that fills it is too long */
};

#define hone_parser_refuse(parser, at, ...) hone_refuse_at((parser)->err, (parser)->graph->text, at, __VA_ARGS__)

/* formulas.c */

bool hone_parser_sees(const struct hone_parser *parser, const char *symbol);

/* Moves to the next token, and spells the one passed between `before` and `after`. */
enum hone_status hone_parser_take(struct hone_parser *parser, const char *before, const char *after);

/* Reads an expression, and gives its register. */
enum hone_status hone_parse_formula(struct hone_parser *parser, unsigned *value);

/* graph.c */

/* Drops the constants that nothing reads, and works out the passes and what varies. */
void hone_fused_settle(struct hone_fused_graph *graph);

/* names.c */

struct hone_fused_name *hone_name_find(struct hone_parser *parser, const char *text);
enum hone_status hone_name_add(struct hone_parser *parser, struct hone_fused_name name);

/* The register of a name. One that nothing has assigned is an input, and is loaded. */
enum hone_status hone_name_read(struct hone_parser *parser, const struct hone_token *token, unsigned *value);

/* Stores an assigned name in an output. */
enum hone_status hone_name_store(struct hone_parser *parser, const struct hone_fused_name *name);

/* Adds a call to the graph, with those that turn its inputs from masks into numbers or back, unless the graph has it
 * already. `call.output` counts only for a store. */
enum hone_status hone_parser_call(struct hone_parser *parser, struct hone_fused_call call, unsigned *output);
enum hone_status hone_parser_constant(struct hone_parser *parser, double constant, size_t at, unsigned *output);

#endif

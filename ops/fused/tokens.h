/* ops/fused/tokens.h: the words of a fused expression, and messages that point at one. */
#ifndef HONE_OPS_FUSED_TOKENS_H
#define HONE_OPS_FUSED_TOKENS_H

#include "ops/fused/graph.h"

enum hone_token_type { HONE_TOKEN_END, HONE_TOKEN_NEWLINE, HONE_TOKEN_NAME, HONE_TOKEN_NUMBER, HONE_TOKEN_SYMBOL };

struct hone_token {
    enum hone_token_type type;
    char text[HONE_FUSED_MAX_NAME + 1]; /* a name as written; a keyword, symbol or number in its one spelling */
    float number;
    size_t at, end;
};

/* Reads the first token at or after `from`, passing over spaces and comments, and over line ends if `joins_lines`. */
enum hone_status hone_token_read(const char *text, size_t from, bool joins_lines, struct hone_token *token,
                                 struct hone_error *err);

/* The shortest spelling that reads back as the finite `value`. */
struct hone_label hone_float_spelling(float value);

/* Fills `err` with "column 9, at 'foo(x)': ...", and yields HONE_INVALID. */
__attribute__((format(printf, 4, 5))) void hone_error_at(struct hone_error *err, const char *text, size_t at,
                                                         const char *fmt, ...);
#define hone_refuse_at(err, text, at, ...) (hone_error_at(err, text, at, __VA_ARGS__), HONE_INVALID)

#endif

#include "ops/fused/tokens.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define QUOTED_BYTES 24

/* A symbol comes before those that it begins with. */
static const char *const symbols[] = { "**", "//", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%",
                                       "<",  ">",  "=",  "(",  ")",  ",",  ";", "&", "|", "~" };
static const char *const keywords[] = { "and", "or", "not", "if", "else", "rows", "cols" };

static const struct {
    const char *name;
    float value;
} constants[] = { { "inf", INFINITY }, { "pi", (float)M_PI }, { "True", 1 }, { "False", 0 } };

/* What other languages write. */
static const struct {
    const char *text, *advice;
} foreign[] = { { "&&", "write 'and'" },
                { "||", "write 'or'" },
                { "!", "write 'not'" },
                { "^", "write ** for a power" },
                { "\u2013", "write - for a minus" },
                { "\u2212", "write - for a minus" },
                { "?", "write where(condition, a, b)" },
                { "[", "a tensor has no index; its layout, such as row_vector, says how it is broadcast" } };

void hone_error_at(struct hone_error *err, const char *text, size_t at, const char *fmt, ...)
{
    char reason[sizeof err->message], place[96] = "";
    va_list args;
    va_start(args, fmt);
    vsnprintf(reason, sizeof reason, fmt, args);
    va_end(args);
    size_t line = 1, column = 1, length = strcspn(text + at, "\r\n");
    for (size_t i = 0; i < at; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    if (line > 1 || strchr(text + at, '\n'))
        hone_append(place, sizeof place, "line %zu, ", line);
    hone_append(place, sizeof place, "column %zu, at ", column);
    if (length == 0)
        hone_append(place, sizeof place, "the end");
    else
        hone_append(place, sizeof place, "'%.*s%s'", length > QUOTED_BYTES ? QUOTED_BYTES : (int)length, text + at,
                    length > QUOTED_BYTES ? "..." : "");
    for (char *c = place; *c; c++)
        *c = (unsigned char)*c < ' ' ? ' ' : *c;
    hone_mend_utf8(place);
    hone_error_set(err, HONE_INVALID, "%s: %s", place, reason);
}

struct hone_label hone_float_spelling(float value)
{
    struct hone_label label;
    for (int digits = fabsf(value) < 1e9F && value == rintf(value) ? FLT_DECIMAL_DIG : 1;; digits++) {
        snprintf(label.text, sizeof label.text, "%.*g", digits, value);
        if (strtof(label.text, NULL) == value)
            break;
    }
    return label;
}

static enum hone_status read_number(const char *text, struct hone_token *token, struct hone_error *err)
{
    char *end;
    token->number = strtof(text + token->at, &end);
    if (strspn(end, NAME_CHARACTERS ".") > 0)
        return hone_refuse_at(err, text, token->at, "this is not a number; write one such as 2, 0.5 or 1e-6");
    if (isinf(token->number))
        return hone_refuse_at(err, text, token->at, "the number is too large for fp32; infinity is inf");
    token->type = HONE_TOKEN_NUMBER;
    token->end = (size_t)(end - text);
    hone_append(token->text, sizeof token->text, "%s", hone_float_spelling(token->number).text);
    return HONE_OK;
}

static enum hone_status read_word(const char *text, struct hone_token *token, struct hone_error *err)
{
    size_t length = strspn(text + token->at, NAME_CHARACTERS);
    if (length > HONE_FUSED_MAX_NAME)
        return hone_refuse_at(err, text, token->at, "a name has at most %d characters", HONE_FUSED_MAX_NAME);
    token->type = HONE_TOKEN_NAME;
    token->end = token->at + length;
    memcpy(token->text, text + token->at, length);
    for (size_t i = 0; i < HONE_COUNT(keywords); i++) {
        if (strcasecmp(token->text, keywords[i]) == 0) {
            token->type = HONE_TOKEN_SYMBOL;
            memcpy(token->text, keywords[i], length);
        }
    }
    for (size_t i = 0; i < HONE_COUNT(constants); i++) {
        if (strcasecmp(token->text, constants[i].name) == 0) {
            token->type = HONE_TOKEN_NUMBER;
            token->number = constants[i].value;
            memcpy(token->text, constants[i].name, length);
        }
    }
    return HONE_OK;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static enum hone_status read_symbol(const char *text, struct hone_token *token, struct hone_error *err)
{
    const char *here = text + token->at;
    for (size_t i = 0; i < HONE_COUNT(foreign) && !starts_with(here, "!="); i++)
        if (starts_with(here, foreign[i].text))
            return hone_refuse_at(err, text, token->at, "there is no '%s'; %s", foreign[i].text, foreign[i].advice);
    for (size_t i = 0; i < HONE_COUNT(symbols); i++) {
        if (starts_with(here, symbols[i])) {
            token->type = HONE_TOKEN_SYMBOL;
            token->end = token->at + strlen(symbols[i]);
            memcpy(token->text, here, strlen(symbols[i]));
            return HONE_OK;
        }
    }
    return hone_refuse_at(err, text, token->at, "this character has no meaning here");
}

enum hone_status hone_token_read(const char *text, size_t from, bool joins_lines, struct hone_token *token,
                                 struct hone_error *err)
{
    for (size_t before = SIZE_MAX; before != from;) {
        before = from;
        from += strspn(text + from, joins_lines ? " \t\r\n" : " \t\r");
        from += starts_with(text + from, HONE_NO_BREAK_SPACE) ? strlen(HONE_NO_BREAK_SPACE) : 0;
        from += text[from] == '#' ? strcspn(text + from, "\n") : 0;
        from += starts_with(text + from, "\\\n") ? 2 : starts_with(text + from, "\\\r\n") ? 3 : 0;
    }
    const char *here = text + from;
    *token = (struct hone_token){ .type = *here ? HONE_TOKEN_NEWLINE : HONE_TOKEN_END, .at = from, .end = from };
    if (!*here || *here == '\n') {
        token->end += *here == '\n';
        return HONE_OK;
    }
    if (strspn(here + (*here == '.'), DIGITS) > 0)
        return read_number(text, token, err);
    return strchr(NAME_CHARACTERS, *here) ? read_word(text, token, err) : read_symbol(text, token, err);
}

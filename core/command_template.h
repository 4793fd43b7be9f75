/* core/command_template.h: text with {expression}s in it. "{{" and "}}" are literal braces. */
#ifndef HONE_CORE_COMMAND_TEMPLATE_H
#define HONE_CORE_COMMAND_TEMPLATE_H

#include "core/expr.h"

struct hone_template {
    struct hone_template_piece {
        const char *text; /* comes before the value */
        size_t length;
        const struct hone_expr *value; /* or NULL */
    } * pieces;
    size_t count;
};

/* The result lives in `region` and borrows `text`. An error gives the column. */
enum hone_status hone_template_parse(struct hone_region *region, const char *text, struct hone_scope scope,
                                     struct hone_template *parsed, struct hone_error *err);

/* Values are spelt as in macros, and are never searched for braces themselves. The caller frees `*text`, even on
 * failure. */
enum hone_status hone_template_fill(const struct hone_template *parsed, const struct hone_value *slots, char **text,
                                    struct hone_error *err);

#endif

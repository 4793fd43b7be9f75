/* tools/export_header.h: the text of the exported C header. In a template, @ stands for the prefix of its names. */
#ifndef HONE_TOOLS_EXPORT_HEADER_H
#define HONE_TOOLS_EXPORT_HEADER_H

#include "core/json.h"
#include "core/text.h"

#include <stdio.h>

/* What comes before the table, given the most tensors and sizes of any entry; and what comes after it. */
void cli_header_begin(FILE *out, const char *prefix, size_t tensors, size_t sizes);
void cli_header_lookups(FILE *out, const char *prefix);

void cli_header_template(FILE *out, const char *prefix, const char *text);

/* A string literal that holds `text` and can do nothing else, in any dialect of C or C++. */
void cli_header_string(FILE *out, const char *text);

/* `start`, then the letters and digits of `text` up to `length`, with one underscore before each run of them. */
struct hone_label cli_header_identifier(const char *start, const char *text, size_t length);

/* A copy of the answer in which the tensors that an expression brings stand among the attributes, so that a subkind's
 * lookup has the same arguments whatever was tuned. NULL without memory. */
cJSON *cli_header_answer(const cJSON *answer);

#endif

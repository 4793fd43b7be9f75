#include "tools/export_header.h"

#include "ops/generated.h"
#include "tools/bound.h"

#include <ctype.h>

static const char introduction[] =
    "/* A dispatch table, written by hone export. It needs C99 or C++11 and nothing but their standard headers.\n"
    " *\n"
    " * The functions at the end, one for each kind/subkind, find the entry of a problem that was tuned. For any "
    "other\n"
    " * problem they return NULL: use a default config then, or ask libhone, which can borrow from a tuned shape.\n"
    " * A tensor is \"dtype:layout\". The attributes are NULL, or those that are not at their defaults, as NAME=VALUE "
    "in\n"
    " * the ASCII order of the names with a space between them. The tensors that an expression names count among\n"
    " * them, and the expression is spelled as in the table. */\n"
    "#ifndef @_table_included\n"
    "#define @_table_included\n"
    "\n"
    "#include <stddef.h>\n"
    "#include <stdint.h>\n"
    "#include <string.h>\n"
    "\n"
    "/* A parameter's value as the body of a macro, and as a number unless it is text. */\n"
    "struct @_setting {\n"
    "    const char *name, *text;\n"
    "    int64_t integer;\n"
    "    double real;\n"
    "};\n"
    "\n"
    "struct @_problem {\n";

static const char entry_type[] =
    "};\n"
    "\n"
    "struct @_entry {\n"
    "    struct @_problem problem;\n"
    "    const char *operation;\n"
    "    const struct @_setting *config;\n"
    "    size_t config_count;\n"
    "    uint64_t tiling_key;\n"
    "    int64_t time_ns; /* 0 if it was not measured */\n"
    "    const char *verified; /* \"full\", \"sampled\" or \"none\" */\n"
    "    int has_tiling_key, stale, pinned;\n"
    "    int simulated, replayed, imported; /* the time is a prediction, from a recording, or from another file */\n"
    "};\n"
    "\n";

static const char lookups[] =
    "/* NULL if there is no entry, or its operation has no such parameter. */\n"
    "static inline const struct @_setting *@_get(const struct @_entry *entry, const char *name)\n"
    "{\n"
    "    for (size_t i = 0; entry && i < entry->config_count; i++)\n"
    "        if (strcmp(entry->config[i].name, name) == 0)\n"
    "            return &entry->config[i];\n"
    "    return NULL;\n"
    "}\n"
    "\n"
    "static inline int64_t @_integer(const struct @_entry *entry, const char *name, int64_t fallback)\n"
    "{\n"
    "    const struct @_setting *setting = @_get(entry, name);\n"
    "    return setting ? setting->integer : fallback;\n"
    "}\n"
    "\n"
    "static inline int @_compare_texts(const char *a, const char *b)\n"
    "{\n"
    "    return strcmp(a ? a : \"\", b ? b : \"\");\n"
    "}\n"
    "\n"
    "static inline int @_compare(const struct @_problem *a, const struct @_problem *b)\n"
    "{\n"
    "    int order = @_compare_texts(a->op, b->op);\n"
    "    for (size_t i = 0; order == 0 && i < sizeof a->shape / sizeof a->shape[0]; i++)\n"
    "        order = a->shape[i] < b->shape[i] ? -1 : a->shape[i] > b->shape[i] ? 1 : 0;\n"
    "    for (size_t i = 0; order == 0 && i < sizeof a->tensors / sizeof a->tensors[0]; i++)\n"
    "        order = @_compare_texts(a->tensors[i], b->tensors[i]);\n"
    "    return order != 0 ? order : @_compare_texts(a->attributes, b->attributes);\n"
    "}\n"
    "\n"
    "static inline const struct @_entry *@_search(const struct @_problem *problem)\n"
    "{\n"
    "    size_t low = 0, high = sizeof @_entries / sizeof @_entries[0];\n"
    "    while (low < high) {\n"
    "        size_t middle = low + (high - low) / 2;\n"
    "        int order = @_compare(problem, &@_entries[middle].problem);\n"
    "        if (order == 0)\n"
    "            return &@_entries[middle];\n"
    "        if (order < 0)\n"
    "            high = middle;\n"
    "        else\n"
    "            low = middle + 1;\n"
    "    }\n"
    "    return NULL;\n"
    "}\n";

void cli_header_template(FILE *out, const char *prefix, const char *text)
{
    for (; *text; text++) {
        if (*text == '@')
            fputs(prefix, out);
        else
            fputc(*text, out);
    }
}

void cli_header_begin(FILE *out, const char *prefix, size_t tensors, size_t sizes)
{
    cli_header_template(out, prefix, introduction);
    fprintf(
        out,
        "    const char *op;\n    int64_t shape[%zu];\n    const char *tensors[%zu];\n    const char *attributes;\n",
        sizes ? sizes : 1, tensors ? tensors : 1);
    cli_header_template(out, prefix, entry_type);
}

void cli_header_lookups(FILE *out, const char *prefix)
{
    cli_header_template(out, prefix, lookups);
}

/* An octal escape ends after three digits, and a question mark could start a trigraph. */
void cli_header_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\' || *at == '?')
            fprintf(out, "\\%03o", *at);
        else
            fputc(*at, out);
    }
    fputc('"', out);
}

struct hone_label cli_header_identifier(const char *start, const char *text, size_t length)
{
    struct hone_label name = { "" };
    hone_append(name.text, sizeof name.text, "%s", start);
    for (size_t i = 0; i < length; i++)
        if (isalnum((unsigned char)text[i]))
            hone_append(name.text, sizeof name.text, "%s%c", i && isalnum((unsigned char)text[i - 1]) ? "" : "_",
                        text[i]);
    return name;
}

cJSON *cli_header_answer(const cJSON *answer)
{
    const struct hone_operation *plain = cli_builtin_of(answer);
    cJSON *copy = cJSON_Duplicate(answer, true), *tensors = hone_json_get(copy, "tensors");
    if (!tensors || !plain || !hone_expression_attribute(plain))
        return copy;
    const cJSON *own = hone_needs_expression(plain) ? NULL : hone_json_get(plain->document, "tensors");
    for (cJSON *tensor = tensors->child, *next; tensor; tensor = next) {
        next = tensor->next;
        if (hone_json_get(own, tensor->string))
            continue;
        hone_json_put_copy(hone_json_get(copy, "attributes"), tensor->string, tensor);
        cJSON_Delete(cJSON_DetachItemViaPointer(tensors, tensor));
    }
    return copy;
}

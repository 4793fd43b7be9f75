#include "backends/opencl/variants.h"

#include "core/region.h"
#include "core/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMES 1024
#define BLANKS " \t\r\n"

struct names {
    const char *items[MAX_NAMES];
    size_t count;
};

struct scan {
    struct hone_region region;
    struct names macros, declared, tested; /* the last are named in a preprocessor condition */
    bool unsafe;
    int braces, parentheses;
    bool in_initialiser, in_enum;
};

static bool is_word(const char *at, const char *word)
{
    return hone_word_length(at) == strlen(word) && strncmp(at, word, strlen(word)) == 0;
}

static bool has_name(const struct names *names, const char *at)
{
    for (size_t i = 0; i < names->count; i++)
        if (is_word(at, names->items[i]))
            return true;
    return false;
}

static void add_name(struct scan *scan, struct names *names, const char *at)
{
    if (hone_word_length(at) == 0 || has_name(names, at))
        return;
    const char *name = names->count < MAX_NAMES ? hone_region_text(&scan->region, at, hone_word_length(at)) : NULL;
    if (name)
        names->items[names->count++] = name;
    else
        scan->unsafe = true;
}

/* Past a comment, a literal or a spliced line at `at`; or `at` itself. */
static const char *skip_inert(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*')
        return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
    if (at[0] == '\\' && at[1] == '\n')
        return at + 2;
    if (*at != '"' && *at != '\'')
        return at;
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    return end + (*end == *at);
}

static const char *next_word(const char *at)
{
    at += hone_word_length(at);
    return at + strspn(at, " \t");
}

/* Whether the pragma whose words start at `at` changes how the rest of the file is compiled. */
static bool lasts(const char *at)
{
    if (is_word(at, "clang"))
        return !is_word(next_word(at), "loop");
    return is_word(at, "STDC") || is_word(at, "pack") || is_word(at, "float_control") ||
           (is_word(at, "OPENCL") && is_word(next_word(at), "FP_CONTRACT"));
}

/* Returns the end of the directive that starts at `at`, just past its #. */
static const char *scan_directive(struct scan *scan, const char *at)
{
    at += strspn(at, " \t");
    const char *operand = next_word(at);
    bool is_condition = strncmp(at, "if", 2) == 0 || is_word(at, "elif");
    if (is_word(at, "define") || is_word(at, "undef"))
        add_name(scan, &scan->macros, operand);
    scan->unsafe |= is_word(at, "include") || (is_word(at, "pragma") && lasts(operand));
    for (at = operand; *at && *at != '\n';) {
        if (is_condition)
            add_name(scan, &scan->tested, at);
        at = skip_inert(at) != at ? skip_inert(at) : at + (hone_word_length(at) ? hone_word_length(at) : 1);
    }
    return at;
}

/* At file scope, a word that is followed by one of these is being declared. So is an enumerator. */
static void scan_word(struct scan *scan, const char *at)
{
    const char *next = at + hone_word_length(at);
    while (*next && (strchr(BLANKS, *next) || (*next == '/' && skip_inert(next) != next)))
        next = *next == '/' ? skip_inert(next) : next + 1;
    if (is_word(at, "_Pragma") && *next == '(')
        scan->unsafe |= lasts(next + strspn(next, "(\"" BLANKS));
    bool at_file_scope = scan->braces == (scan->in_enum && *next != '{') && scan->parentheses == 0;
    bool is_keyword = strncmp(at, "__", 2) == 0 || is_word(at, "struct") || is_word(at, "union") ||
                      is_word(at, "enum") || is_word(at, "_Pragma") || is_word(at, "_Static_assert");
    if (is_word(at, "enum") && scan->braces == 0 && scan->parentheses == 0)
        scan->in_enum = true;
    if (at_file_scope && !scan->in_initialiser && !is_keyword && !isdigit((unsigned char)*at) && *next &&
        strchr("(;=[,{}", *next) && !has_name(&scan->macros, at))
        add_name(scan, &scan->declared, at);
}

static void scan_punctuation(struct scan *scan, char c)
{
    bool outermost = scan->braces == scan->in_enum && scan->parentheses == 0;
    if (outermost && (c == '=' || c == ',' || c == ';'))
        scan->in_initialiser = c == '=';
    if (scan->in_enum && (c == '}' || (scan->braces == 0 && (c == ';' || c == '(' || c == '='))))
        scan->in_enum = scan->in_initialiser = false;
    scan->braces += (c == '{') - (c == '}');
    scan->parentheses += (c == '(' || c == '[') - (c == ')' || c == ']');
}

static void scan_text(struct scan *scan, const char *at)
{
    scan->unsafe = hone_mentions(at, "__COUNTER__") || hone_mentions(at, "pop_macro");
    while (*at) {
        if (skip_inert(at) != at) {
            at = skip_inert(at);
        } else if (*at == '#') {
            at = scan_directive(scan, at + 1);
        } else if (hone_word_length(at) > 0) {
            scan_word(scan, at);
            at += hone_word_length(at);
        } else {
            scan_punctuation(scan, *at++);
        }
    }
    /* Renaming defines a macro, which a condition would notice. */
    for (size_t i = 0; i < scan->declared.count; i++)
        scan->unsafe |= has_name(&scan->tested, scan->declared.items[i]);
}

static void print_pragmas(FILE *out, const char *pragma, const struct scan *scan)
{
    for (size_t i = 0; i < scan->macros.count; i++)
        fprintf(out, "#pragma %s(\"%s\")\n", pragma, scan->macros.items[i]);
    for (size_t i = 0; i < scan->declared.count; i++)
        fprintf(out, "#pragma %s(\"%s\")\n", pragma, scan->declared.items[i]);
}

static bool print_variant(FILE *out, const char *text, size_t number)
{
    struct scan *scan = calloc(1, sizeof *scan);
    if (!scan)
        return false;
    scan_text(scan, text);
    print_pragmas(out, "push_macro", scan);
    for (size_t i = 0; i < scan->declared.count; i++) {
        const char *name = scan->declared.items[i];
        fprintf(out, "#undef %s\n#define %s " HONE_VARIANT_NAME "\n", name, name, name, number);
    }
    fprintf(out, "%s\n\n", text);
    print_pragmas(out, "pop_macro", scan);
    bool safe = !scan->unsafe;
    hone_region_clear(&scan->region);
    free(scan);
    return safe;
}

char *hone_variants_join(const char *const *texts, size_t count)
{
    char *joined = NULL;
    size_t size;
    FILE *out = open_memstream(&joined, &size);
    bool safe = out != NULL;
    /* A compiler that ignored the pragmas would let one variant's macros into the next. */
    if (safe)
        fputs("#pragma push_macro(\"HONE_PROBE\")\n#define HONE_PROBE\n#pragma pop_macro(\"HONE_PROBE\")\n"
              "#ifdef HONE_PROBE\n#error macros cannot be kept apart\n#endif\n",
              out);
    for (size_t i = 0; safe && i < count; i++)
        safe = print_variant(out, texts[i], i);
    if (out && fclose(out) == 0 && safe)
        return joined;
    free(joined);
    return NULL;
}

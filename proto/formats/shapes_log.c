/* Logs of rocBLAS, hipBLASLt and TunableOp: a call a line, among whatever else the program printed. */
#include "proto/formats/shapes_gemm.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define BLANKS " \t"
#define COMMAND_BREAKS BLANKS "=\"'\\"
#define YAML_BREAKS BLANKS "{}:,\"'"
#define CSV_BREAKS BLANKS ",;\""

/* Part of a line, which is not terminated. */
struct word {
    const char *text;
    size_t length;
};

enum dialect { OTHER_TEXT, ROCBLAS_BENCH, HIPBLASLT_BENCH, YAML, TUNABLEOP };

/* Command-line flags and YAML keys, in ASCII order. The epilogues are hipBLASLt's switches for work beside the product.
 */
static const struct key {
    const char *name;
    enum hone_call_field field;
} keys[] = {
    { "a_type", HONE_CALL_A_TYPE },
    { "activation_type", HONE_CALL_EPILOGUE },
    { "alpha", HONE_CALL_ALPHA },
    { "amaxd", HONE_CALL_EPILOGUE },
    { "b_type", HONE_CALL_B_TYPE },
    { "batch", HONE_CALL_BATCH },
    { "batch_count", HONE_CALL_BATCH },
    { "beta", HONE_CALL_BETA },
    { "bias_vector", HONE_CALL_EPILOGUE },
    { "c_type", HONE_CALL_C_TYPE },
    { "call_count", HONE_CALL_COUNT },
    { "compute_type", HONE_CALL_COMPUTE_TYPE },
    { "d_type", HONE_CALL_D_TYPE },
    { "f", HONE_CALL_FUNCTION },
    { "function", HONE_CALL_FUNCTION },
    { "gradient", HONE_CALL_EPILOGUE },
    { "k", HONE_CALL_K },
    { "lda", HONE_CALL_LDA },
    { "ldb", HONE_CALL_LDB },
    { "ldc", HONE_CALL_LDC },
    { "ldd", HONE_CALL_LDD },
    { "m", HONE_CALL_M },
    { "n", HONE_CALL_N },
    { "precision", HONE_CALL_PRECISION },
    { "r", HONE_CALL_PRECISION },
    { "rocblas_function", HONE_CALL_FUNCTION },
    { "scalea", HONE_CALL_EPILOGUE },
    { "scalealpha_vector", HONE_CALL_EPILOGUE },
    { "scaleb", HONE_CALL_EPILOGUE },
    { "scalec", HONE_CALL_EPILOGUE },
    { "scaled", HONE_CALL_EPILOGUE },
    { "sizek", HONE_CALL_K },
    { "sizem", HONE_CALL_M },
    { "sizen", HONE_CALL_N },
    { "swizzlea", HONE_CALL_EPILOGUE },
    { "swizzleb", HONE_CALL_EPILOGUE },
    { "transa", HONE_CALL_TRANS_A },
    { "transb", HONE_CALL_TRANS_B },
    { "transposea", HONE_CALL_TRANS_A },
    { "transposeb", HONE_CALL_TRANS_B },
    { "use_e", HONE_CALL_EPILOGUE },
};

static bool is_word(struct word word, const char *text)
{
    return word.length == strlen(text) && strncasecmp(word.text, text, word.length) == 0;
}

/* Its length is 0 at the end of the line. */
static struct word next_word(const char **at, const char *breaks)
{
    struct word word = { *at + strspn(*at, breaks), 0 };
    while (!strchr("\r\n", word.text[word.length]) && !strchr(breaks, word.text[word.length]))
        word.length++;
    *at = word.text + word.length;
    return word;
}

static int by_name(const void *sought, const void *key)
{
    const struct word *word = sought;
    const char *name = ((const struct key *)key)->name;
    int order = strncasecmp(word->text, name, word->length);
    return order ? order : -(name[word->length] != '\0');
}

/* Where `part` ends, if it is in the rest of the line. */
static const char *after(const char *line, const char *part)
{
    const char *found = memmem(line, strcspn(line, "\r\n"), part, strlen(part));
    return found ? found + strlen(part) : NULL;
}

static bool is_flag(const char *text)
{
    return text[0] == '-' && isalpha((unsigned char)text[text[1] == '-' ? 2 : 1]);
}

/* Where the flags of `program` start. The programs also print messages under their own names. */
static const char *flags_of(const char *line, const char *program)
{
    const char *at = after(line, program);
    at = at ? at + strspn(at, BLANKS "\"") : NULL;
    return at && (is_flag(at) || *at == '\\') ? at : NULL;
}

static enum dialect dialect_of(const char *line, const char **start)
{
    line += strspn(line, BLANKS);
    if (*line == '#' || strncmp(line, "{\"", 2) == 0)
        return OTHER_TEXT;
    if ((*start = after(line, "TunableOp_"))) {
        for (--*start; *start > line && isalpha((unsigned char)(*start)[-1]);)
            --*start;
        return TUNABLEOP;
    }
    if ((*start = flags_of(line, "rocblas-bench")))
        return ROCBLAS_BENCH;
    if ((*start = flags_of(line, "hipblaslt-bench")))
        return HIPBLASLT_BENCH;
    return (*start = after(line, "- {")) && after(*start, "function:") ? YAML : OTHER_TEXT;
}

bool hone_is_logged_call(const char *line)
{
    const char *start;
    return dialect_of(line, &start) != OTHER_TEXT;
}

static void replace(struct hone_call *call, enum hone_call_field field, const char *text)
{
    snprintf(call->fields[field], sizeof call->fields[field], "%s", text);
}

static enum hone_status take(struct hone_call *call, struct word key, struct word value, struct hone_error *err)
{
    const struct key *known = bsearch(&key, keys, HONE_COUNT(keys), sizeof *keys, by_name);
    if (known && known->field != HONE_CALL_EPILOGUE)
        return hone_call_set(call, known->field, value.text, value.length, err);
    if (known && !is_word(value, "0") && !is_word(value, "false") && !is_word(value, "none"))
        snprintf(call->fields[HONE_CALL_EPILOGUE], sizeof call->fields[0], "%.*s", (int)key.length, key.text);
    if (is_word(key, "math_mode") && is_word(value, "1"))
        replace(call, HONE_CALL_COMPUTE_TYPE, "xf32_r");
    return HONE_OK;
}

/* Reads flags up to the end of the line, where it leaves `at`. */
static enum hone_status read_flags(struct hone_call *call, const char **at, struct hone_error *err)
{
    for (struct word key; (key = next_word(at, COMMAND_BREAKS)).length > 0 && key.text[0] != '#';) {
        if (!is_flag(key.text))
            continue;
        const char *ahead = *at;
        size_t dashes = strspn(key.text, "-");
        struct word value = next_word(&ahead, COMMAND_BREAKS);
        value.length = is_flag(value.text) ? 0 : value.length;
        HONE_TRY(take(call, (struct word){ key.text + dashes, key.length - dashes }, value, err));
    }
    return HONE_OK;
}

/* A command goes on after a backslash, and on a line that starts with a flag. Leaves `at` in its last line. */
static enum hone_status read_command(struct hone_call *call, const char **at, size_t *extra_lines,
                                     struct hone_error *err)
{
    for (;; ++*extra_lines) {
        const char *line = *at, *next = hone_next_line(line), *end = next;
        if (after(line, "--grouped_gemm")) /* It has a set of sizes for each group. */
            replace(call, HONE_CALL_FUNCTION, "grouped_gemm");
        else if (strcmp(call->fields[HONE_CALL_FUNCTION], "grouped_gemm") != 0)
            HONE_TRY(read_flags(call, at, err));
        while (end > line && isspace((unsigned char)end[-1]))
            end--;
        if (!*next || !((end > line && end[-1] == '\\') || is_flag(next + strspn(next, BLANKS))))
            return HONE_OK;
        *at = next;
    }
}

/* rocblas_sgemm_batched_64 is gemm_batched in the precision s. */
static void split_function(struct hone_call *call)
{
    char function[sizeof call->fields[0]];
    const char *name = call->fields[HONE_CALL_FUNCTION];
    if (strncmp(name, "rocblas_", strlen("rocblas_")) == 0)
        name += strlen("rocblas_");
    if (name[0] && strncmp(name + 1, "gemm", strlen("gemm")) == 0)
        replace(call, HONE_CALL_PRECISION, (char[]){ *name++, '\0' });
    size_t length = strlen(name);
    length -= length > 3 && strcmp(name + length - 3, "_64") == 0 ? 3 : 0;
    snprintf(function, sizeof function, "%.*s", (int)length, name);
    replace(call, HONE_CALL_FUNCTION, function);
}

static enum hone_status read_mapping(struct hone_call *call, const char *at, struct hone_error *err)
{
    if (!after(at, "}"))
        return hone_fail(err, HONE_INVALID, "the line has no closing brace; a call must be on one line");
    for (struct word key; (key = next_word(&at, YAML_BREAKS)).length > 0;) {
        const char *ahead = at;
        if (*at == ':')
            HONE_TRY(take(call, key, next_word(&ahead, YAML_BREAKS), err));
    }
    return HONE_OK;
}

static enum hone_status read_tunableop(struct hone_call *call, const char *at, struct hone_error *err)
{
    char cells[2][256];
    for (size_t i = 0; i < HONE_COUNT(cells); i++) {
        struct word word = next_word(&at, CSV_BREAKS);
        snprintf(cells[i], sizeof cells[i], "%.*s", (int)word.length, word.text);
    }
    return hone_call_from_tunableop(call, cells[0], cells[1], err);
}

/* The two benchmark programs differ in what they assume. */
static void fill_defaults(struct hone_call *call, enum dialect dialect)
{
    if (dialect == HIPBLASLT_BENCH && !call->fields[HONE_CALL_FUNCTION][0])
        replace(call, HONE_CALL_FUNCTION, "matmul");
    split_function(call);
    if (!call->fields[HONE_CALL_PRECISION][0])
        replace(call, HONE_CALL_PRECISION, strcmp(call->fields[HONE_CALL_FUNCTION], "matmul") == 0 ? "f16_r" : "f32_r");
}

/* `uniq -c` puts a count and a space before the line. */
static enum hone_status add_call(struct hone_shape_list *list, const char *line, enum dialect dialect, const char **at,
                                 struct hone_error *err)
{
    struct hone_call call = { 0 };
    size_t extra_lines = 0;
    struct word first = next_word(&line, BLANKS "\"");
    if (strspn(first.text, DIGITS) == first.length)
        HONE_TRY(hone_call_set(&call, HONE_CALL_REPEATS, first.text, first.length, err));
    HONE_TRY(dialect == TUNABLEOP ? read_tunableop(&call, *at, err)
             : dialect == YAML    ? read_mapping(&call, *at, err)
                                  : read_command(&call, at, &extra_lines, err));
    fill_defaults(&call, dialect);
    HONE_TRY(hone_shape_add_call(list, &call, err));
    list->line += extra_lines;
    return HONE_OK;
}

enum hone_status hone_shapes_from_log(struct hone_shape_list *list, const char *text, struct hone_error *err)
{
    for (const char *line = text, *at; *line; line = hone_next_line(at)) {
        enum dialect dialect = dialect_of(line, &at);
        list->line++;
        if (dialect != OTHER_TEXT) {
            HONE_TRY(add_call(list, line, dialect, &at, err));
            continue;
        }
        at = line;
        struct word first = next_word(&at, CSV_BREAKS);
        if (first.length > 0 && first.text[0] != '#' && !after(line, "Validator"))
            hone_shape_remark(list, HONE_REMARK_OTHER_TEXT, "skipped, since it is not a logged call");
    }
    return HONE_OK;
}

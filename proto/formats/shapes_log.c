/* Logs of rocBLAS, hipBLASLt and TunableOp: a call a line, among whatever else the program printed. */
#include "proto/formats/shapes_gemm.h"

#include <ctype.h>
#include <stdio.h>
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

/* The names of command-line flags and of YAML keys, in lower case. */
static const char *const keys[HONE_CALL_FIELDS] = {
    [HONE_CALL_M] = "m sizem",
    [HONE_CALL_N] = "n sizen",
    [HONE_CALL_K] = "k sizek",
    [HONE_CALL_A_TYPE] = "a_type",
    [HONE_CALL_B_TYPE] = "b_type",
    [HONE_CALL_C_TYPE] = "c_type",
    [HONE_CALL_D_TYPE] = "d_type",
    [HONE_CALL_LDA] = "lda",
    [HONE_CALL_LDB] = "ldb",
    [HONE_CALL_LDC] = "ldc",
    [HONE_CALL_LDD] = "ldd",
    [HONE_CALL_TRANS_A] = "transa transposea",
    [HONE_CALL_TRANS_B] = "transb transposeb",
    [HONE_CALL_PRECISION] = "r precision",
    [HONE_CALL_COMPUTE_TYPE] = "compute_type",
    [HONE_CALL_ALPHA] = "alpha",
    [HONE_CALL_BETA] = "beta",
    [HONE_CALL_BATCH] = "batch_count batch",
    [HONE_CALL_COUNT] = "call_count",
    [HONE_CALL_FUNCTION] = "f function rocblas_function",
};

/* hipBLASLt's switches for work beside the product. */
static const char epilogues[] =
    "bias_vector activation_type scalea scaleb scalec scaled scalealpha_vector amaxd use_e gradient swizzlea swizzleb";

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

static bool is_among(struct word word, const char *names)
{
    for (struct word name; names && (name = next_word(&names, " ")).length > 0;)
        if (name.length == word.length && strncasecmp(name.text, word.text, word.length) == 0)
            return true;
    return false;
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
    bool on = !is_among(value, "0 false none");
    for (enum hone_call_field field = 0; field < HONE_CALL_FIELDS; field++)
        if (is_among(key, keys[field]))
            return hone_call_set(call, field, value.text, value.length, err);
    if (on && is_among(key, epilogues))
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

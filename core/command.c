#include "core/command.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_NAME 1024

const char *const hone_step_names[HONE_STEP_COUNT] = { "build", "run", "check" };

/* A string passes here, to be refused with advice. */
static const struct hone_field command_fields[] = {
    { "build", cJSON_Array | cJSON_String, false },
    { "run", cJSON_Array | cJSON_String, true },
    { "check", cJSON_Array | cJSON_String, false },
    { "env", cJSON_Object, false },
    { "time", cJSON_Object, false },
};
static const struct hone_field word_fields[] = { { "text", cJSON_String, true }, { "when", HONE_JSON_EXPR, true } };
static const struct hone_field time_fields[] = { { "prefix", cJSON_String, false }, { "unit", cJSON_String, false } };
static const struct hone_field file_fields[] = {
    { "name", cJSON_String, true },
    { "blob", cJSON_String, true },
    { "executable", HONE_JSON_BOOL, false },
};

/* The unit that `text` starts with, in ns; or 0. */
static double read_unit(const char *text)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "ns", 1 }, { "us", 1e3 }, { "\u00b5s", 1e3 }, { "\u03bcs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
    for (size_t i = 0; i < HONE_COUNT(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncmp(text, units[i].name, length) == 0 && !isalnum((unsigned char)text[length]))
            return units[i].ns;
    }
    return 0;
}

bool hone_command_read_time(const struct hone_command *command, const char *text, double *ns)
{
    char *end;
    double number = strtod(text, &end);
    double unit = read_unit(end + strspn(end, " \t"));
    /* "1,250" is not 1. */
    if (unit == 0 && (!*end || isspace((unsigned char)*end)))
        unit = command->time_unit_ns;
    *ns = number * unit;
    return end != text && unit > 0;
}

static enum hone_status parse_word(struct hone_operation *op, const cJSON *json, struct hone_word *word,
                                   struct hone_error *err)
{
    word->name = json->string;
    if (cJSON_IsObject(json)) {
        HONE_TRY(hone_json_check(json, word_fields, HONE_COUNT(word_fields), err));
        HONE_TRY_IN(hone_operation_expr(op, hone_json_get(json, "when"), &word->when, err), err, "when");
        json = hone_json_get(json, "text");
    }
    if (!cJSON_IsString(json))
        return hone_fail(err, HONE_INVALID, "must be a string, or an object with 'text' and 'when'");
    return hone_template_parse(&op->region, json->valuestring, op->scope, &word->text, err);
}

static enum hone_status parse_words(struct hone_operation *op, const cJSON *json, struct hone_words *words,
                                    struct hone_error *err)
{
    const cJSON *item;
    if (!json)
        return HONE_OK;
    if (!cJSON_IsObject(json) && !cJSON_IsString(json->child))
        return hone_fail(err, HONE_INVALID,
                         "command.%s: list the program and then each argument, as in [\"cc\", \"-O{LEVEL}\", \"a.c\"]; "
                         "there is no shell to split them",
                         json->string);
    words->items = hone_region_alloc(&op->region, (size_t)cJSON_GetArraySize(json), sizeof *words->items);
    if (!words->items)
        return hone_no_memory(err);
    cJSON_ArrayForEach (item, json) {
        size_t at = words->count++;
        if (!item->string)
            HONE_TRY_IN(parse_word(op, item, &words->items[at], err), err, "command.%s[%zu]", json->string, at);
        else if (hone_is_identifier(item->string))
            HONE_TRY_IN(parse_word(op, item, &words->items[at], err), err, "command.env.%s", item->string);
        else
            return hone_fail(err, HONE_INVALID, "command.env: '%s' is not a variable's name", item->string);
    }
    return HONE_OK;
}

static enum hone_status parse_time(struct hone_command *command, const cJSON *json, struct hone_error *err)
{
    const char *unit = hone_json_text(json, "unit", NULL), *prefix = hone_json_text(json, "prefix", HONE_TIME_PREFIX);
    if (json)
        HONE_TRY(hone_json_check(json, time_fields, HONE_COUNT(time_fields), err));
    command->must_print_time = json != NULL;
    command->time_prefix = prefix + strspn(prefix, " \t");
    command->time_unit_ns = unit ? read_unit(unit) : 0;
    if (unit && command->time_unit_ns == 0)
        return hone_fail(err, HONE_INVALID, "unknown unit '%s'; use ns, us, ms or s", unit);
    if (!command->time_prefix[0] || strlen(prefix) > HONE_MAX_TIME_PREFIX || strpbrk(prefix, "\r\n"))
        return hone_fail(err, HONE_INVALID, "the prefix must be 1 to %d bytes on one line", HONE_MAX_TIME_PREFIX);
    return HONE_OK;
}

/* Each file has one spelling, so that comparing names finds every clash. */
static bool is_plain_path(const char *name)
{
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") == length)
            return false;
        part += length;
        if (!*part)
            return part - name <= MAX_FILE_NAME;
    }
}

/* Whether two files have one name, or one is where the other's folder must be. */
static bool clash(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (!*a && (!*b || *b == '/')) || (!*b && *a == '/');
}

static enum hone_status parse_file(struct hone_command *command, const cJSON *json, struct hone_error *err)
{
    if (cJSON_IsString(json))
        return hone_fail(err, HONE_INVALID, "the daemon opens no files; send '%s' as a blob, with 'name' and 'blob'",
                         json->valuestring);
    HONE_TRY(hone_json_check(json, file_fields, HONE_COUNT(file_fields), err));
    struct hone_command_file file = { hone_json_text(json, "name", ""), hone_json_text(json, "blob", ""),
                                      hone_json_flag(json, "executable") };
    while (strncmp(file.name, "./", 2) == 0)
        file.name += 2;
    if (!is_plain_path(file.name))
        return hone_fail(err, HONE_INVALID, "'%.200s' must be a relative path with no '..', '.' or empty part",
                         file.name);
    if (!hone_is_hash(file.blob))
        return hone_fail(err, HONE_INVALID, "'blob' must be a hash of 32 hex digits");
    for (size_t i = 0; i < command->file_count; i++)
        if (clash(file.name, command->files[i].name))
            return hone_fail(err, HONE_INVALID, "'%s' clashes with '%s'", file.name, command->files[i].name);
    command->files[command->file_count++] = file;
    return HONE_OK;
}

enum hone_status hone_command_parse(struct hone_operation *op, struct hone_error *err)
{
    const cJSON *json = hone_json_get(op->document, "command"), *files = hone_json_get(op->document, "files"), *item;
    struct hone_command *command = op->command = hone_region_alloc(&op->region, 1, sizeof *command);
    if (cJSON_GetArraySize(files) > HONE_MAX_COMMAND_FILES)
        return hone_fail(err, HONE_INVALID, "files: there are more than the limit of %d", HONE_MAX_COMMAND_FILES);
    if (command)
        command->files = hone_region_alloc(&op->region, (size_t)cJSON_GetArraySize(files), sizeof *command->files);
    if (!command || !command->files)
        return hone_no_memory(err);

    HONE_TRY_IN(hone_json_check(json, command_fields, HONE_COUNT(command_fields), err), err, "command");
    for (int step = 0; step < HONE_STEP_COUNT; step++)
        HONE_TRY(parse_words(op, hone_json_get(json, hone_step_names[step]), &command->steps[step], err));
    HONE_TRY(parse_words(op, hone_json_get(json, "env"), &command->env, err));
    HONE_TRY_IN(parse_time(command, hone_json_get(json, "time"), err), err, "command.time");
    cJSON_ArrayForEach (item, files)
        HONE_TRY_IN(parse_file(command, item, err), err, "files[%zu]", command->file_count);
    return HONE_OK;
}

static enum hone_status add_word(const struct hone_word *word, const struct hone_value *slots, cJSON *to,
                                 struct hone_error *err)
{
    struct hone_value wanted = hone_bool(true);
    char *text;
    if (word->when)
        HONE_TRY(hone_expr_eval(word->when, slots, NULL, &wanted, err));
    if (!hone_value_truth(wanted))
        return HONE_OK;
    enum hone_status status = hone_template_fill(&word->text, slots, &text, err);
    if (status == HONE_OK && word->name)
        hone_json_put(to, word->name, cJSON_CreateString(text));
    else if (status == HONE_OK && !cJSON_AddItemToArray(to, cJSON_CreateString(text)))
        status = hone_no_memory(err);
    free(text);
    return status;
}

static void add_variable(cJSON *env, const char *prefix, const char *name, struct hone_value value)
{
    struct hone_label variable, room;
    snprintf(variable.text, sizeof variable.text, "%s%s", prefix, name);
    hone_json_put(env, variable.text, cJSON_CreateString(hone_value_macro(value, &room)));
}

enum hone_status hone_command_resolve(const struct hone_binding *config, enum hone_step step, cJSON *argv, cJSON *env,
                                      struct hone_error *err)
{
    const struct hone_operation *op = config->op;
    const struct hone_words *arguments = &op->command->steps[step], *variables = &op->command->env;
    for (size_t i = 0; i < arguments->count; i++)
        HONE_TRY_IN(add_word(&arguments->items[i], config->slots, argv, err), err, "command.%s[%zu]",
                    hone_step_names[step], i);
    for (size_t p = 0; p < op->param_count; p++)
        add_variable(env, "HONE_PARAM_", op->params[p].name, config->slots[HONE_SLOT_PARAMS + p]);
    for (size_t i = 0; i < op->shape_count; i++)
        add_variable(env, "HONE_SHAPE_", op->shape[i], config->slots[HONE_SLOT_SHAPE + i]);
    for (size_t i = 0; i < variables->count; i++)
        HONE_TRY_IN(add_word(&variables->items[i], config->slots, env, err), err, "command.env.%s",
                    variables->items[i].name);
    return HONE_OK;
}

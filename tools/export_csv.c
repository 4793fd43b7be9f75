/* Answers as CSV, with a column for each size, tensor, attribute and parameter that any of them has. */
#include "tools/export.h"
#include "tools/export_columns.h"

struct sheet {
    FILE *out;
    cJSON *names; /* for each of an answer's objects, the members that occur */
};

static const char *const problem_objects[] = { "shape", "tensors", "attributes" };

/* A name has one column, though it may be a size in one problem and a tensor of an expression in the next. */
static const cJSON *find_member(const cJSON *objects, const char *object, const char *name)
{
    const cJSON *member = hone_json_get(hone_json_get(objects, object), name);
    bool is_problems = hone_name_index(object, problem_objects, HONE_COUNT(problem_objects)) >= 0;
    for (size_t i = 0; is_problems && !member && i < HONE_COUNT(problem_objects); i++)
        member = hone_json_get(hone_json_get(objects, problem_objects[i]), name);
    return member;
}

static enum hone_status gather_names(const cJSON *answer, void *context, struct hone_error *err)
{
    const struct sheet *sheet = context;
    const cJSON *member;
    cJSON *names;
    cJSON_ArrayForEach (names, sheet->names)
        cJSON_ArrayForEach (member, hone_json_get(answer, names->string))
            if (!find_member(sheet->names, names->string, member->string) &&
                !cJSON_AddTrueToObject(names, member->string))
                return hone_no_memory(err);
    return HONE_OK;
}

/* The names are identifiers, so they need no quotes. */
static void write_headings(const struct sheet *sheet)
{
    const cJSON *name;
    for (const struct cli_column *column = cli_columns; column < cli_columns + cli_column_count; column++) {
        if (column->heading) {
            fprintf(sheet->out, "%s%s", column > cli_columns ? "," : "", column->heading);
            continue;
        }
        cJSON_ArrayForEach (name, hone_json_get(sheet->names, column->object))
            fprintf(sheet->out, ",%s%s",
                    !column->prefix[0] && cli_column_find(name->string) ? CLI_PROBLEM_PREFIX : column->prefix,
                    name->string);
    }
    fputc('\n', sheet->out);
}

static enum hone_status write_answer(const cJSON *answer, void *context, struct hone_error *err)
{
    const struct sheet *sheet = context;
    const cJSON *name;
    for (const struct cli_column *column = cli_columns; column < cli_columns + cli_column_count; column++) {
        const cJSON *object = column->object ? hone_json_get(answer, column->object) : answer;
        if (column->heading) {
            fputs(column > cli_columns ? "," : "", sheet->out);
            HONE_TRY(cli_cell_write(sheet->out, hone_json_get(object, column->member), err));
            continue;
        }
        cJSON_ArrayForEach (name, hone_json_get(sheet->names, column->object)) {
            fputc(',', sheet->out);
            HONE_TRY(cli_cell_write(sheet->out, find_member(answer, column->object, name->string), err));
        }
    }
    fputc('\n', sheet->out);
    return HONE_OK;
}

enum hone_status cli_write_csv(FILE *out, const struct cli_export *export, struct hone_error *err)
{
    struct sheet sheet = { out, cJSON_CreateObject() };
    bool made = true;
    for (size_t i = 0; i < cli_column_count; i++)
        made &= cli_columns[i].heading || cJSON_AddObjectToObject(sheet.names, cli_columns[i].object);
    enum hone_status status = made ? cli_export_each(export, gather_names, &sheet, err) : hone_no_memory(err);
    if (status == HONE_OK) {
        write_headings(&sheet);
        status = cli_export_each(export, write_answer, &sheet, err);
    }
    cJSON_Delete(sheet.names);
    return status;
}

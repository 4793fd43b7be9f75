/* Everything that can be wrong with a copy is looked for here, on a connection of its own, before the writer is held.
 * No view or trigger of the copy runs until its schema has proved to be hone's, word for word. */
#include "store/merge.h"
#include "store/schema.h"

#include <string.h>

/* clang-format off */
#define OBJECTS_OF(schema)                                                                                             \
    "SELECT type, name, tbl_name, sql FROM " schema ".sqlite_schema"                                                   \
    " WHERE NOT (type = 'table' AND name IN ('sqlite_stat1', 'sqlite_stat4'))"
#define OBJECTS_ONLY_IN(one, other) "SELECT type || ' ' || name FROM (" OBJECTS_OF(one) " EXCEPT " OBJECTS_OF(other) ")"
/* clang-format on */

static enum hone_status compare_schemas(struct connection *model, const char *path, int64_t version,
                                        struct hone_error *err)
{
    HONE_TRY(hone_sql_migrate(model, 0, (size_t)version, err));
    HONE_TRY(hone_sql_run(model, err, "ATTACH ? AS there", "t", path));
    HONE_TRY(hone_sql_expect_none(model, OBJECTS_ONLY_IN("there", "main"),
                                  "its schema has something that hone did not make, or that was altered", err));
    return hone_sql_expect_none(model, OBJECTS_ONLY_IN("main", "there"), "its schema lacks something", err);
}

static enum hone_status check_schema(struct connection *copy, int64_t version, struct hone_error *err)
{
    struct connection model = { 0 };
    enum hone_status status = hone_sql_open(&model, ":memory:", SQLITE_OPEN_READWRITE, err);
    if (status == HONE_OK && compare_schemas(&model, sqlite3_db_filename(copy->db, "main"), version, err) != HONE_OK)
        status = hone_sql_blame_file(&model, err);
    hone_sql_close(&model);
    return status;
}

static enum hone_status check_rows(struct connection *copy, const struct merged_table *table, struct hone_error *err)
{
    char *sql = sqlite3_mprintf("SELECT %Q FROM %s WHERE (%s) IS NOT TRUE", table->name, table->name, table->sound);
    enum hone_status status =
        sql ? hone_sql_expect_none(copy, sql, "it is damaged: hone cannot have written a row of the table", err)
            : hone_no_memory(err);
    sqlite3_free(sql);
    return status;
}

struct inspection {
    enum hone_status status;
    struct hone_error *err;
};

static bool check_operation(void *context, sqlite3_stmt *row)
{
    struct inspection *inspection = context;
    struct hone_error *err = inspection->err;
    const char *text = (const char *)sqlite3_column_text(row, 0), *identity = (const char *)sqlite3_column_text(row, 1);
    const char *subkind = (const char *)sqlite3_column_text(row, 2), *name = (const char *)sqlite3_column_text(row, 3);
    cJSON *document = hone_json_parse(text, strlen(text), err);
    struct hone_operation *op = document ? hone_operation_parse(document, err) : NULL;
    if (!op)
        inspection->status = hone_failure(err);
    else if (strcmp(op->identity.text, identity) != 0 || strcmp(op->op, subkind) != 0 || strcmp(op->name, name) != 0)
        inspection->status = hone_fail(err, HONE_INVALID, "its document is that of another operation");
    if (inspection->status != HONE_OK)
        hone_error_prefix(err, "it is damaged: the operation %.80s", name);
    hone_operation_free(op);
    cJSON_Delete(document);
    return inspection->status == HONE_OK;
}

enum hone_status hone_merge_check(struct connection *copy, struct hone_error *err)
{
    struct inspection inspection = { HONE_OK, err };
    int64_t version;
    HONE_TRY(hone_sql_script(copy, "PRAGMA cell_size_check = ON", err));
    HONE_TRY(hone_sql_copy_version(copy, &version, err));
    HONE_TRY(hone_sql_script(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", err));
    HONE_TRY(check_schema(copy, version, err));
    HONE_TRY(hone_sql_expect_none(copy, FINDINGS_OF("integrity_check"), "it is damaged", err));
    HONE_TRY(hone_sql_expect_none(copy, "PRAGMA foreign_key_check",
                                  "it is damaged: a row refers to one that is missing, in the table", err));
    HONE_TRY(hone_sql_migrate(copy, (size_t)version, hone_schema_version, err));
    for (const struct merged_table *table = hone_merged_tables; table->name; table++)
        if (table->sound)
            HONE_TRY(check_rows(copy, table, err));
    HONE_TRY(hone_sql_each(check_operation, &inspection, copy, err,
                           "SELECT document, identity, op, name FROM operations WHERE registered > 0", ""));
    HONE_TRY(inspection.status);
    return hone_sql_script(copy, SET_UNFINISHED_ASIDE, err);
}

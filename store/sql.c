#include "store/sql.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum hone_status hone_sql_open(struct connection *connection, const char *path, int flags, struct hone_error *err)
{
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&connection->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    if (sqlite3_open_v2(path, &connection->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return hone_sql_failure(connection, err);
    sqlite3_busy_timeout(connection->db, HONE_BUSY_MILLISECONDS);
    return HONE_OK;
}

void hone_sql_close(struct connection *connection)
{
    if (!connection->db)
        return;
    for (size_t i = 0; i < HONE_COUNT(connection->prepared); i++)
        sqlite3_finalize(connection->prepared[i].statement);
    sqlite3_close(connection->db);
    pthread_mutex_destroy(&connection->lock);
}

enum hone_status hone_sql_script(struct connection *connection, const char *sql, struct hone_error *err)
{
    HONE_TRY(hone_sql_admit(connection, err));
    return sqlite3_exec(connection->db, sql, NULL, NULL, NULL) == SQLITE_OK ? HONE_OK
                                                                            : hone_sql_failure(connection, err);
}

enum hone_status hone_sql_compose(struct connection *connection, struct hone_error *err, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *sql = sqlite3_vmprintf(fmt, args);
    va_end(args);
    enum hone_status status = sql ? hone_sql_script(connection, sql, err) : hone_no_memory(err);
    sqlite3_free(sql);
    return status;
}

static sqlite3_stmt *prepare(struct connection *connection, const char *sql)
{
    struct prepared *slot = connection->prepared;
    while (slot->sql && slot->sql != sql)
        slot++;
    assert(slot + 1 < connection->prepared + HONE_COUNT(connection->prepared));
    if (!slot->sql &&
        sqlite3_prepare_v3(connection->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &slot->statement, NULL) == SQLITE_OK)
        slot->sql = sql;
    return slot->statement;
}

static int bind_one(sqlite3_stmt *statement, int at, char type, va_list *args)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int64(statement, at, va_arg(*args, int64_t));
    case 'd':
        return sqlite3_bind_double(statement, at, va_arg(*args, double));
    case 'n': {
        double ns = va_arg(*args, double);
        return ns > 0 ? sqlite3_bind_int64(statement, at, (int64_t)ceil(ns)) : sqlite3_bind_null(statement, at);
    }
    case 't':
        return sqlite3_bind_text(statement, at, va_arg(*args, const char *), -1, SQLITE_STATIC);
    case 'b': {
        const void *data = va_arg(*args, const void *);
        return sqlite3_bind_blob64(statement, at, data, va_arg(*args, size_t), SQLITE_STATIC);
    }
    default: {
        char *text = hone_json_print(va_arg(*args, const cJSON *), NULL);
        return text ? sqlite3_bind_text(statement, at, text, -1, free) : SQLITE_NOMEM;
    }
    }
}

static cJSON *read_column(sqlite3_stmt *statement, int column, const char *suffix)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return cJSON_CreateNull();
    if (strcmp(suffix, ":bool") == 0)
        return cJSON_CreateBool(sqlite3_column_int(statement, column));
    if (type != SQLITE_TEXT)
        return cJSON_CreateNumber(sqlite3_column_double(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return strcmp(suffix, ":json") == 0 ? cJSON_Parse(text) : cJSON_CreateString(text);
}

static enum hone_status read_row(sqlite3_stmt *statement, cJSON *row, struct hone_error *err)
{
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        char key[64];
        const char *name = sqlite3_column_name(statement, column);
        size_t length = name ? strcspn(name, ":") : 0;
        cJSON *value = name ? read_column(statement, column, name + length) : NULL;
        snprintf(key, sizeof key, "%.*s", (int)length, name ? name : "");
        if (!value && name && strcmp(name + length, ":json") == 0)
            return hone_fail(err, HONE_IO, "the store: a row's '%s' is not valid JSON; was it edited?", key);
        if (!cJSON_AddItemToObject(row, key, value)) {
            cJSON_Delete(value);
            return hone_no_memory(err);
        }
    }
    return HONE_OK;
}

/* Runs a statement to its end, or until `visit`, which may be NULL, returns false. */
static enum hone_status execute(struct connection *connection, const char *sql, const char *types, va_list *args,
                                hone_sql_visit_fn *visit, void *context, struct hone_error *err)
{
    pthread_mutex_lock(&connection->lock);
    enum hone_status status = hone_sql_admit(connection, err);
    if (status != HONE_OK) {
        pthread_mutex_unlock(&connection->lock);
        return status;
    }
    sqlite3_stmt *statement = prepare(connection, sql);
    int code = statement ? SQLITE_OK : SQLITE_ERROR;
    for (int i = 0; types[i] && code == SQLITE_OK; i++)
        code = bind_one(statement, i + 1, types[i], args);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(statement)) == SQLITE_ROW)
        if (visit && !visit(context, statement))
            code = SQLITE_DONE;
    if (code != SQLITE_DONE)
        status = code == SQLITE_NOMEM ? hone_no_memory(err) : hone_sql_failure(connection, err);
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    if (connection->answers_changed && sqlite3_get_autocommit(connection->db)) {
        connection->answers_changed = false;
        if (connection->on_change)
            connection->on_change(connection->on_change_context, connection->changed_problem);
    }
    pthread_mutex_unlock(&connection->lock);
    return status;
}

struct collection {
    cJSON *rows;
    enum hone_status status;
    struct hone_error *err;
};

static bool add_row(void *context, sqlite3_stmt *row)
{
    struct collection *collection = context;
    collection->status = read_row(row, hone_json_push_object(collection->rows), collection->err);
    return collection->status == HONE_OK;
}

static cJSON *collect(struct connection *connection, const char *sql, const char *types, va_list *args,
                      struct hone_error *err)
{
    struct collection collection = { cJSON_CreateArray(), HONE_OK, err };
    enum hone_status status =
        collection.rows ? execute(connection, sql, types, args, add_row, &collection, err) : hone_no_memory(err);
    if (status == HONE_OK && collection.status == HONE_OK)
        return collection.rows;
    cJSON_Delete(collection.rows);
    return NULL;
}

cJSON *hone_sql_rows(SQL_CALL)
{
    va_list args;
    va_start(args, types);
    cJSON *rows = collect(connection, sql, types, &args, err);
    va_end(args);
    return rows;
}

cJSON *hone_sql_row(SQL_CALL)
{
    va_list args;
    va_start(args, types);
    cJSON *rows = collect(connection, sql, types, &args, err);
    va_end(args);
    cJSON *row = !rows ? NULL : rows->child ? cJSON_DetachItemFromArray(rows, 0) : cJSON_CreateNull();
    cJSON_Delete(rows);
    return row;
}

enum hone_status hone_sql_run(SQL_CALL)
{
    va_list args;
    va_start(args, types);
    enum hone_status status = execute(connection, sql, types, &args, NULL, NULL, err);
    va_end(args);
    return status;
}

enum hone_status hone_sql_each(hone_sql_visit_fn *visit, void *context, SQL_CALL)
{
    va_list args;
    va_start(args, types);
    enum hone_status status = execute(connection, sql, types, &args, visit, context, err);
    va_end(args);
    return status;
}

/* Goes on to the statement's end, since only there does a write with RETURNING report that it could not commit. */
static bool take_first(void *context, sqlite3_stmt *row)
{
    int64_t **result = context;
    if (*result)
        **result = sqlite3_column_int64(row, 0);
    *result = NULL;
    return true;
}

enum hone_status hone_sql_integer(int64_t *result, SQL_CALL)
{
    va_list args;
    va_start(args, types);
    *result = 0;
    enum hone_status status = execute(connection, sql, types, &args, take_first, &result, err);
    va_end(args);
    return status;
}

enum hone_status hone_sql_transaction(struct hone_store *store,
                                      enum hone_status (*body)(struct connection *, void *, struct hone_error *),
                                      void *context, struct hone_error *err)
{
    struct connection *writer = &store->writer;
    pthread_mutex_lock(&writer->lock);
    enum hone_status status = hone_sql_run(writer, err, "BEGIN IMMEDIATE", "");
    if (status == HONE_OK)
        status = body(writer, context, err);
    if (status == HONE_OK)
        status = hone_sql_run(writer, err, "COMMIT", "");
    if (!sqlite3_get_autocommit(writer->db)) {
        sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
        writer->answers_changed = false;
    }
    pthread_mutex_unlock(&writer->lock);
    return status;
}

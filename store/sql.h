/* store/sql.h: running SQL with bound parameters. Private to store/. */
#ifndef HONE_STORE_SQL_H
#define HONE_STORE_SQL_H

#include "store/store.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>

#define HONE_APPLICATION_ID 0x686f6e65 /* "hone" */
#define HONE_BUSY_MILLISECONDS 5000
#define HONE_DAMAGE_REMEDY "move it away with its -wal file, after `hone stop`, to restore a backup or start afresh"

struct connection {
    sqlite3 *db;
    pthread_mutex_t lock;
    struct prepared {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[128];
    bool answers_changed;    /* since the last commit */
    int64_t changed_problem; /* the only one, or 0 */
    void (*on_change)(void *context, int64_t problem);
    void *on_change_context;
    struct health *health; /* NULL but in the daemon's store */
};

enum soundness { UNCHECKED, SOUND, SUSPECT };

struct health {
    struct connection *writer;
    struct hone_error refusal; /* of every write, or HONE_OK */
    atomic_int soundness;
    struct hone_error verdict; /* of the last check that failed; it and the two times are under the writer's lock */
    double recheck_at, locked_until;
    atomic_uint_least64_t troubles;
    pthread_mutex_t lock; /* over the rest */
    struct hone_error trouble;
    void (*on_trouble)(const struct hone_error *trouble);
};

struct hone_store {
    struct connection writer;
    struct connection reader;           /* for point queries */
    struct connection scanner;          /* for long listings, which would hold the point queries up */
    struct parsed_registration *parsed; /* under the reader's lock */
    struct health health;
    int64_t queue_room; /* under the writer's lock: at least this many more jobs fit */
};

/* `sql` must be a string constant: statements are kept by its address. `types` has a letter for each parameter:
 * i int64_t, d double, n double in ns (NULL unless positive), t text or NULL, j cJSON, b a pointer and a size_t. */
#define SQL_CALL struct connection *connection, struct hone_error *err, const char *sql, const char *types, ...

/* Rows as objects. A column named "x:json" is parsed and "x:bool" is a boolean, and both become the member x. */
cJSON *hone_sql_rows(SQL_CALL);

/* The first row, or JSON null. */
cJSON *hone_sql_row(SQL_CALL);

enum hone_status hone_sql_run(SQL_CALL);

/* Shows each row to `visit`, until that returns false. */
typedef bool hone_sql_visit_fn(void *context, sqlite3_stmt *row);
enum hone_status hone_sql_each(hone_sql_visit_fn *visit, void *context, SQL_CALL);

/* The first column of the first row, or 0. */
enum hone_status hone_sql_integer(int64_t *result, SQL_CALL);

/* Runs `body` as one transaction, holding the writer. */
enum hone_status hone_sql_transaction(struct hone_store *store,
                                      enum hone_status (*body)(struct connection *, void *, struct hone_error *),
                                      void *context, struct hone_error *err);

/* Runs statements that have no parameters, and does not keep them. */
enum hone_status hone_sql_script(struct connection *connection, const char *sql, struct hone_error *err);

/* The same for a format of sqlite3_mprintf(). */
enum hone_status hone_sql_compose(struct connection *connection, struct hone_error *err, const char *fmt, ...);

/* store.c: applies the schema's steps, and marks the database as a store of the version `to`. */
enum hone_status hone_sql_migrate(struct connection *connection, size_t from, size_t to, struct hone_error *err);

/* store.c: fails if the file is empty and its log is not. SQLite would delete that log, even to read. */
enum hone_status hone_sql_check_log(const char *path, struct hone_error *err);

/* failures.c: the connection's latest error. */
enum hone_status hone_sql_failure(struct connection *connection, struct hone_error *err);

enum hone_status hone_sql_open(struct connection *connection, const char *path, int flags, struct hone_error *err);
void hone_sql_close(struct connection *connection);

/* health.c */

/* From now on the store's troubles are noted, and its writes must be admitted. */
void hone_sql_guard(struct hone_store *store);
void hone_sql_note_trouble(struct connection *connection, int code, const struct hone_error *err);

/* Fails if the connection is the daemon's writer, between transactions, and its file must not be written. */
enum hone_status hone_sql_admit(struct connection *connection, struct hone_error *err);

/* Reads the whole file, unless it has passed since it was opened or last showed damage. */
enum hone_status hone_sql_check_soundness(struct connection *writer, struct health *health, struct hone_error *err);

/* changes.c: makes the writer notice whatever could change an answer, so that no statement has to say so. */
enum hone_status hone_sql_watch_changes(struct connection *writer, struct hone_error *err);

/* shapes.c: teaches a connection to search the index of shapes. */
enum hone_status hone_sql_add_shape_search(struct connection *reader, struct hone_error *err);

/* registrations.c */
void hone_sql_forget_operations(struct hone_store *store);

/* Steps that several transactions share. */
enum hone_status hone_sql_device(struct connection *writer, const struct hone_device_info *device, int64_t *id,
                                 struct hone_error *err);
enum hone_status hone_sql_problem(struct connection *writer, const struct hone_problem *problem, int64_t *id,
                                  struct hone_error *err);
enum hone_status hone_sql_register(struct connection *writer, const struct hone_operation *op, struct hone_error *err);
enum hone_status hone_sql_operation(struct connection *writer, const struct hone_operation *op, int64_t *id,
                                    struct hone_error *err);
enum hone_status hone_sql_save_seconds(struct connection *writer, const struct hone_trial_place *place,
                                       struct hone_error *err);

#endif

/* A copy of a whole store. It is made page by page, which runs nothing that the store's schema holds. */
#include "store/copies.h"
#include "store/schema.h"

static enum hone_status copy_pages(struct connection *copy, const struct original *original, struct hone_error *err)
{
    struct connection source = { 0 };
    enum hone_status status = hone_sql_open(&source, original->uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, err);
    if (status == HONE_OK) {
        /* One step is one read transaction, which the daemon's commits neither disturb nor wait for. */
        sqlite3_backup *backup = sqlite3_backup_init(copy->db, "main", source.db, "main");
        int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
        sqlite3_backup_finish(backup);
        if (code != SQLITE_DONE)
            status = hone_fail(err, HONE_IO, "cannot copy it: %s", sqlite3_errstr(code));
    }
    hone_sql_close(&source);
    return status;
}

static enum hone_status fill(struct connection *copy, const struct original *original, const void *context,
                             struct hone_error *err)
{
    int64_t version;
    sqlite3_db_config(copy->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(copy->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    HONE_TRY(copy_pages(copy, original, err));
    HONE_TRY(hone_sql_copy_version(copy, &version, err));
    HONE_TRY(hone_sql_script(copy, "PRAGMA journal_mode = OFF", err)); /* The pages said WAL. */
    HONE_TRY(hone_sql_expect_none(copy, FINDINGS_OF("quick_check"), "it is damaged", err));
    return version == (int64_t)hone_schema_version ? hone_sql_pack(copy, original->blobs.path, err) : HONE_OK;
}

enum hone_status hone_store_snapshot(const char *from, const char *to, struct hone_error *err)
{
    return hone_sql_write_copy(from, to, fill, NULL, err);
}

/* The current version of each user's operation, in the store and parsed. */
#include "store/claims.h"
#include "store/lookup.h"
#include "store/sql.h"

#include <stdlib.h>
#include <string.h>

/* A registration's id is never used again and its document never changes, so what was parsed stays true. */
struct parsed_registration {
    struct parsed_registration *next;
    int64_t id; /* 0 once a later one has replaced it */
    size_t shares;
    struct hone_operation *op;
};

static const char mark_registered[] =
    "UPDATE operations SET document = ?1,"
    " registered = " STAMP_AFTER("(SELECT max(registered) FROM operations WHERE op = ?3)") " WHERE id = ?2";

/* Value lists and constraints are outside an operation's identity, so its row takes the latest document. Registering
 * what already leads its subkind writes nothing, which leaves cached answers good. */
enum hone_status hone_sql_register(struct connection *writer, const struct hone_operation *op, struct hone_error *err)
{
    int64_t id, leads;
    HONE_TRY(hone_sql_operation(writer, op, &id, err));
    HONE_TRY(hone_sql_integer(&leads, writer, err,
                              "SELECT o.id = ? AND o.document = ? FROM registrations r"
                              " JOIN operations o ON o.id = r.operation_id WHERE r.op = ? ORDER BY r.id DESC LIMIT 1",
                              "ijt", id, op->document, op->op));
    if (leads)
        return HONE_OK;
    HONE_TRY(hone_sql_run(writer, err, mark_registered, "jit", op->document, id, op->op));
    return hone_sql_run(writer, err, "REPLACE INTO registrations (op, name, operation_id) VALUES (?, ?, ?)", "tti",
                        op->op, op->name, id);
}

cJSON *hone_store_registered(struct hone_store *store, const char *op, struct hone_error *err)
{
    return hone_sql_rows(&store->reader, err,
                         "SELECT r.op, r.name, o.document AS \"document:json\""
                         " FROM registrations r JOIN operations o ON o.id = r.operation_id"
                         " WHERE ?1 IS NULL OR r.op = ?1 ORDER BY r.id DESC",
                         "t", op);
}

cJSON *hone_store_registrations(struct hone_store *store, const char *op, struct hone_error *err)
{
    return hone_sql_rows(&store->reader, err,
                         "SELECT id AS registration, name FROM registrations WHERE op = ? ORDER BY id DESC", "t", op);
}

enum hone_status hone_store_is_unspecialised(struct hone_store *store, const char *identity, const char *name,
                                             bool *unspecialised, struct hone_error *err)
{
    int64_t found;
    HONE_TRY(hone_sql_integer(&found, &store->reader, err,
                              "SELECT 1 FROM operations o, json_each(o.document, '$.args') a WHERE o.identity = ?"
                              " AND a.value ->> 'name' = ? AND a.value ->> 'specialisation' = 'do_not_specialise'",
                              "tt", identity, name));
    *unspecialised = found;
    return HONE_OK;
}

static void drop_unused(struct hone_store *store)
{
    for (struct parsed_registration **link = &store->parsed, *parsed; (parsed = *link);) {
        if (parsed->id || parsed->shares) {
            link = &parsed->next;
            continue;
        }
        *link = parsed->next;
        hone_operation_free(parsed->op);
        free(parsed);
    }
}

/* Goes by name, since a later registration may have replaced the one that the caller saw. */
static struct parsed_registration *parse(struct hone_store *store, const char *op, const char *name,
                                         struct hone_error *err)
{
    cJSON *row = hone_sql_row(&store->reader, err,
                              "SELECT r.id, o.document AS \"document:json\" FROM registrations r"
                              " JOIN operations o ON o.id = r.operation_id WHERE r.op = ? AND r.name = ?",
                              "tt", op, name);
    struct parsed_registration made = { .next = store->parsed, .id = (int64_t)hone_json_number(row, "id", 0) };
    made.op = row ? hone_operation_parse(hone_json_get(row, "document"), err) : NULL;
    cJSON_Delete(row);
    if (!made.op)
        return NULL;
    struct parsed_registration *parsed = malloc(sizeof *parsed);
    if (!parsed) {
        hone_operation_free(made.op);
        (void)hone_no_memory(err);
        return NULL;
    }
    for (struct parsed_registration *earlier = store->parsed; earlier; earlier = earlier->next)
        if (strcmp(earlier->op->op, op) == 0 && strcmp(earlier->op->name, name) == 0)
            earlier->id = 0;
    *parsed = made;
    store->parsed = parsed;
    return parsed;
}

struct hone_operation *hone_store_share_operation(struct hone_store *store, const char *op, const cJSON *row,
                                                  struct hone_error *err)
{
    struct hone_operation *shared = NULL;
    int64_t id = (int64_t)hone_json_number(row, "registration", -1);
    pthread_mutex_lock(&store->reader.lock);
    struct parsed_registration *parsed = store->parsed;
    while (parsed && parsed->id != id)
        parsed = parsed->next;
    parsed = parsed ? parsed : parse(store, op, hone_json_text(row, "name", ""), err);
    if (parsed) {
        parsed->shares++;
        shared = parsed->op;
    }
    drop_unused(store);
    pthread_mutex_unlock(&store->reader.lock);
    return shared;
}

void hone_store_release_operation(struct hone_store *store, struct hone_operation *op)
{
    pthread_mutex_lock(&store->reader.lock);
    struct parsed_registration *parsed = store->parsed;
    while (parsed && parsed->op != op)
        parsed = parsed->next;
    if (parsed) {
        parsed->shares--;
        drop_unused(store);
    }
    pthread_mutex_unlock(&store->reader.lock);
    if (!parsed)
        hone_operation_free(op);
}

void hone_sql_forget_operations(struct hone_store *store)
{
    for (struct parsed_registration *parsed = store->parsed; parsed; parsed = parsed->next)
        parsed->id = 0;
    drop_unused(store);
}

/* Answers that a user has fixed. Tuning never reads or writes them. */
#include "store/lookup.h"
#include "store/sql.h"

static enum hone_status add_pin(struct connection *writer, void *context, struct hone_error *err)
{
    const struct hone_new_pin *pin = context;
    int64_t problem, device, operation;
    if (pin->registering)
        HONE_TRY(hone_sql_register(writer, pin->op, err));
    HONE_TRY(hone_sql_problem(writer, pin->problem, &problem, err));
    HONE_TRY(hone_sql_device(writer, pin->device, &device, err));
    HONE_TRY(hone_sql_operation(writer, pin->op, &operation, err));
    return hone_sql_run(writer, err,
                        "REPLACE INTO pins (problem_id, model_id, operation_id, config)"
                        " SELECT ?, model_id, ?, ? FROM devices WHERE id = ?",
                        "iiji", problem, operation, pin->config, device);
}

enum hone_status hone_store_pin(struct hone_store *store, struct hone_new_pin pin, struct hone_error *err)
{
    return hone_sql_transaction(store, add_pin, &pin, err);
}

enum hone_status hone_store_unpin(struct hone_store *store, struct hone_site site, struct hone_error *err)
{
    int64_t removed;
    HONE_TRY(hone_sql_integer(&removed, &store->writer, err,
                              "DELETE FROM pins WHERE problem_id = ? AND model_id = ? RETURNING 1", "ii", site.problem,
                              site.model));
    return removed ? HONE_OK : hone_fail(err, HONE_NOT_FOUND, "this problem has no pin on this device");
}

cJSON *hone_store_pin_at(struct hone_store *store, struct hone_site site, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err,
                        "SELECT o.name AS operation, o.identity, n.config AS \"config:json\" FROM pins n"
                        " JOIN operations o ON o.id = n.operation_id WHERE n.problem_id = ? AND n.model_id = ?",
                        "ii", site.problem, site.model);
}

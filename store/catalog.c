/* The rows that trials refer to: devices, problems and operations. */
#include "store/sql.h"

struct device_request {
    const struct hone_device_info *device;
    int64_t *id;
};

enum hone_status hone_sql_device(struct connection *writer, const struct hone_device_info *device, int64_t *id,
                                 struct hone_error *err)
{
    int64_t model;
    HONE_TRY(hone_sql_integer(&model, writer, err,
                              "INSERT INTO device_models (backend, vendor, name, compute_units, simulated)"
                              " VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET simulated = simulated RETURNING id",
                              "tttii", device->backend, device->vendor, device->name, device->compute_units,
                              (int64_t)device->simulated));
    cJSON *description = hone_device_to_json(device);
    enum hone_status status =
        hone_sql_integer(id, writer, err,
                         "INSERT INTO devices (model_id, fingerprint, description) VALUES (?, ?, ?)"
                         " ON CONFLICT DO UPDATE SET description = ?3 RETURNING id",
                         "itj", model, device->fingerprint, description);
    cJSON_Delete(description);
    return status;
}

static enum hone_status add_device(struct connection *writer, void *context, struct hone_error *err)
{
    const struct device_request *request = context;
    return hone_sql_device(writer, request->device, request->id, err);
}

enum hone_status hone_store_device(struct hone_store *store, const struct hone_device_info *device, int64_t *id,
                                   struct hone_error *err)
{
    struct device_request request = { .device = device };
    request.id = id;
    return hone_sql_transaction(store, add_device, &request, err);
}

enum hone_status hone_sql_problem(struct connection *writer, const struct hone_problem *problem, int64_t *id,
                                  struct hone_error *err)
{
    cJSON *json = hone_problem_to_json(problem);
    enum hone_status status =
        hone_sql_integer(id, writer, err,
                         "INSERT INTO problems (op, key, shape, tensors, attributes) VALUES (?, ?, ?, ?, ?)"
                         " ON CONFLICT DO UPDATE SET shape = shape RETURNING id",
                         "ttjjj", problem->signature->op, hone_problem_key(problem).text, hone_json_get(json, "shape"),
                         hone_json_get(json, "tensors"), hone_json_get(json, "attributes"));
    cJSON_Delete(json);
    return status;
}

enum hone_status hone_store_problem(struct hone_store *store, const struct hone_problem *problem, int64_t *id,
                                    struct hone_error *err)
{
    return hone_sql_problem(&store->writer, problem, id, err);
}

enum hone_status hone_sql_operation(struct connection *writer, const struct hone_operation *op, int64_t *id,
                                    struct hone_error *err)
{
    return hone_sql_integer(id, writer, err,
                            "INSERT INTO operations (identity, op, name, document) VALUES (?, ?, ?, ?)"
                            " ON CONFLICT DO UPDATE SET name = name RETURNING id",
                            "tttj", op->identity.text, op->op, op->name, op->document);
}

enum hone_status hone_store_operation(struct hone_store *store, const struct hone_operation *op, int64_t *id,
                                      struct hone_error *err)
{
    return hone_sql_operation(&store->writer, op, id, err);
}

enum hone_status hone_store_set_listing(struct hone_store *store, const cJSON *listing, struct hone_error *err)
{
    int64_t same; /* Asking the reader spares a daemon's first answer the wait for the writer. */
    HONE_TRY(hone_sql_integer(&same, &store->reader, err, "SELECT listing = ? FROM device_listing", "j", listing));
    return same ? HONE_OK
                : hone_sql_run(&store->writer, err,
                               "INSERT INTO device_listing VALUES (1, ?) ON CONFLICT DO UPDATE SET listing = ?1", "j",
                               listing);
}

cJSON *hone_store_listing(struct hone_store *store, struct hone_error *err)
{
    return hone_sql_row(&store->reader, err, "SELECT listing AS \"listing:json\" FROM device_listing", "");
}

/* The worker's side of proto/worker.h: turns requests into calls on a back end. */
#include "backends/backend.h"

#include "core/clock.h"
#include "proto/line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_SECONDS 2

enum progress { STARTED, OPENED, LOADED };

struct server {
    struct hone_worker *worker;
    enum progress progress;

    const struct hone_backend *backend;
    void *state;
    struct hone_device_info device;

    struct hone_operation **operations;
    size_t operation_count;
    struct hone_operation *signature; /* where it is not the lead */
    cJSON *problem_json;
    struct hone_problem problem;
    struct hone_binding lead;
    double last_timed; /* by hone_now(), or 0 */
};

static cJSON *outcome_json(const struct server *server, const struct hone_outcome *outcome)
{
    cJSON *json = hone_outcome_to_json(outcome);
    if (server->worker->spent)
        cJSON_AddTrueToObject(json, "spent");
    return json;
}

static enum hone_status do_devices(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    *result = cJSON_CreateObject();
    cJSON *devices = cJSON_AddArrayToObject(*result, "devices");
    cJSON *absent = cJSON_AddObjectToObject(*result, "absent");
    const char *only = hone_json_text(request, "backend", NULL);
    for (size_t i = 0; i < hone_backend_count; i++)
        if ((!only || strcmp(only, hone_backends[i]->name) == 0) && hone_backends[i]->list(devices, err) != HONE_OK)
            cJSON_AddStringToObject(absent, hone_backends[i]->name, err->message);
    return HONE_OK;
}

static enum hone_status do_open(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    const char *id = hone_json_text(request, "device", "");
    if (server->progress != STARTED)
        return hone_fail(err, HONE_INVALID, "this worker already holds %s", server->device.id);
    server->backend = hone_backend_of(id, err);
    server->state = server->backend ? server->backend->open(id, server->worker, &server->device, err) : NULL;
    if (!server->state)
        return hone_failure(err);
    server->progress = OPENED;
    *result = hone_device_to_json(&server->device);
    return HONE_OK;
}

static void unload(struct server *server)
{
    while (server->operation_count > 0)
        hone_operation_free(server->operations[--server->operation_count]);
    free(server->operations);
    hone_operation_free(server->signature);
    cJSON_Delete(server->problem_json);
    server->operations = NULL;
    server->signature = NULL;
    server->problem_json = NULL;
    server->progress = OPENED;
}

static enum hone_status do_load(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    const cJSON *document, *documents = hone_json_get(request, "operations");
    unload(server);
    cJSON_ArrayForEach (document, documents) {
        if (!hone_grow(&server->operations, server->operation_count, sizeof(struct hone_operation *)))
            return hone_no_memory(err);
        struct hone_operation *op = hone_operation_parse(document, err);
        if (!op)
            return hone_failure(err);
        server->operations[server->operation_count++] = op;
    }
    if (server->operation_count == 0)
        return hone_fail(err, HONE_INVALID, "\"load\" needs at least one operation");

    server->operations[0]->apart = hone_json_flag(request, "apart");
    document = hone_json_get(request, "signature");
    if (document && !(server->signature = hone_operation_parse(document, err)))
        return hone_failure(err);
    if (document)
        server->signature->apart = server->operations[0]->apart;

    server->problem_json = cJSON_Duplicate(hone_json_get(request, "problem"), true);
    HONE_TRY(hone_problem_parse(document ? server->signature : server->operations[0], server->problem_json,
                                &server->problem, err));
    /* The lead describes the problem's data even where its own kernels cannot run. */
    HONE_TRY(hone_bind_problem(&server->lead, server->operations[0], &server->problem, &server->device, err));
    HONE_TRY(server->backend->load(server->state, &server->lead, err));
    server->progress = LOADED;
    *result = cJSON_CreateObject();
    return HONE_OK;
}

/* Reads {"operation", "config"}. A config that does not fit its operation fails `outcome`. */
static enum hone_status bind_candidate(const struct server *server, const cJSON *json, struct hone_binding *binding,
                                       struct hone_outcome *outcome, struct hone_error *err)
{
    const cJSON *config = hone_json_get(json, "config");
    double index = hone_json_number(json, "operation", 0);
    if (!(index >= 0 && index < (double)server->operation_count))
        return hone_fail(err, HONE_INVALID, "no operation number %g is loaded", index);
    if (hone_bind(binding, server->operations[(size_t)index], &server->problem, &server->device, err) != HONE_OK ||
        (config && hone_bind_config(binding, config, err) != HONE_OK))
        hone_outcome_fail(outcome, HONE_TRIAL_LAUNCH, "%s", err->message);
    return HONE_OK;
}

static enum hone_status do_reference(struct server *server, const cJSON *request, cJSON **result,
                                     struct hone_error *err)
{
    const cJSON *config = hone_json_get(request, "config");
    struct hone_binding binding = server->lead;
    struct hone_outcome outcome = { 0 };
    if (cJSON_GetArraySize(config) > 0)
        HONE_TRY(hone_bind_config(&binding, config, err));
    HONE_TRY(server->backend->reference(server->state, &binding, &outcome, err));
    *result = outcome_json(server, &outcome);
    return HONE_OK;
}

static enum hone_status do_build(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    const cJSON *candidate, *candidates = hone_json_get(request, "candidates");
    struct hone_binding *bindings = calloc((size_t)cJSON_GetArraySize(candidates) + 1, sizeof *bindings);
    size_t count = 0;
    if (!bindings)
        return hone_no_memory(err);
    cJSON_ArrayForEach (candidate, candidates) {
        struct hone_outcome outcome = { 0 };
        count += bind_candidate(server, candidate, &bindings[count], &outcome, err) == HONE_OK &&
                 outcome.status == HONE_TRIAL_OK;
    }
    if (server->backend->prebuild)
        server->backend->prebuild(server->state, bindings, count);
    free(bindings);
    *result = cJSON_CreateObject();
    return HONE_OK;
}

static enum hone_status do_check(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    struct hone_binding binding;
    struct hone_outcome outcome = { 0 };
    HONE_TRY(bind_candidate(server, request, &binding, &outcome, err));
    if (outcome.status == HONE_TRIAL_OK)
        HONE_TRY(server->backend->check(server->state, &binding, &outcome, err));
    *result = outcome_json(server, &outcome);
    return HONE_OK;
}

static size_t read_rounds(const cJSON *request, const char *key, double fallback)
{
    return (size_t)fmin(fmax(hone_json_number(request, key, fallback), 1), HONE_MAX_SAMPLES);
}

/* A CPU has been busy compiling, and a simulated clock never falls back. */
static bool may_have_idled(const struct server *server)
{
    bool clocks_down = strcmp(server->device.type, "gpu") == 0 || strcmp(server->device.type, "npu") == 0;
    return clocks_down &&
           (server->last_timed == 0 || (!server->device.simulated && hone_now() - server->last_timed > IDLE_SECONDS));
}

static enum hone_status do_time(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    const cJSON *candidates = hone_json_get(request, "candidates");
    const struct hone_round_schedule schedule = {
        .min_rounds = read_rounds(request, "min_rounds", 1),
        .max_rounds = read_rounds(request, "max_rounds", HONE_MAX_SAMPLES),
        .seconds = hone_json_number(request, "seconds", 0),
        .cutoff_ns = hone_json_number(request, "cutoff_ns", 0),
        .from_idle = may_have_idled(server),
        .canary = (size_t)fmin(fmax(hone_json_number(request, "canary", 0), 0), HONE_MAX_CANARY_SIZE),
    };
    size_t count = (size_t)cJSON_GetArraySize(candidates);
    if (count == 0)
        return hone_fail(err, HONE_INVALID, "\"time\" needs at least one candidate");

    struct hone_binding *bindings = calloc(count, sizeof *bindings);
    struct hone_outcome *outcomes = calloc(count + 1, sizeof *outcomes);
    enum hone_status status = bindings && outcomes ? HONE_OK : hone_no_memory(err);
    for (size_t i = 0; i < count && status == HONE_OK; i++)
        status = bind_candidate(server, cJSON_GetArrayItem(candidates, (int)i), &bindings[i], &outcomes[i], err);
    if (status == HONE_OK)
        status = server->backend->time(server->state, bindings, count, &schedule, outcomes, err);
    if (status == HONE_OK && outcomes[0].status == HONE_TRIAL_OK)
        server->last_timed = hone_now();
    if (status == HONE_OK) {
        *result = cJSON_CreateArray();
        for (size_t i = 0; i < count + (schedule.canary > 0); i++)
            cJSON_AddItemToArray(*result, outcome_json(server, &outcomes[i]));
    }
    free(bindings);
    free(outcomes);
    return status;
}

static const struct handler {
    const char *name;
    enum progress needs;
    enum hone_status (*run)(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err);
} handlers[] = {
    { "devices", STARTED, do_devices },    { "open", STARTED, do_open },  { "load", OPENED, do_load },
    { "reference", LOADED, do_reference }, { "build", LOADED, do_build }, { "check", LOADED, do_check },
    { "time", LOADED, do_time },
};

static enum hone_status dispatch(struct server *server, const cJSON *request, cJSON **result, struct hone_error *err)
{
    const char *name = hone_json_text(request, "do", "");
    for (size_t i = 0; i < HONE_COUNT(handlers); i++) {
        if (strcmp(name, handlers[i].name) != 0)
            continue;
        if (server->progress < handlers[i].needs)
            return hone_fail(err, HONE_INVALID, "\"%s\" came before \"%s\"", name,
                             server->progress == STARTED ? "open" : "load");
        return handlers[i].run(server, request, result, err);
    }
    return hone_fail(err, HONE_INVALID, "unknown request '%s'", name);
}

void hone_worker_serve(struct hone_worker *worker)
{
    static struct server server; /* Static, so that a leak checker sees what is deliberately kept. */
    struct hone_lines lines = { 0 };
    struct hone_error err = { 0 };
    enum hone_status sent = HONE_OK;
    cJSON *request;

    server.worker = worker;
    while (sent == HONE_OK && (request = hone_line_receive(&lines, worker->socket, &err))) {
        cJSON *result = NULL, *reply = cJSON_CreateObject();
        worker->phase = HONE_PHASE_HOST;
        worker->noticed = hone_now();
        worker->builds_alone = hone_json_flag(request, "alone");
        if (dispatch(&server, request, &result, &err) == HONE_OK)
            hone_json_put(reply, "result", result);
        else
            hone_json_put(reply, "error", hone_error_to_json(&err));
        if (worker->spent) /* An error has no result to say so. */
            cJSON_AddTrueToObject(reply, "spent");
        sent = hone_line_send(worker->socket, reply, &err);
        cJSON_Delete(reply);
        cJSON_Delete(request);
    }
    hone_lines_clear(&lines);
}

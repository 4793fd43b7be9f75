/* A connection's lines, carried out by the daemon's own methods on a real store. Jobs are queued but never run. */
#include "backends/sim/sim.h"
#include "daemon/devices.h"
#include "daemon/exchange.h"
#include "daemon/misses.h"
#include "daemon/nightly/schedule.h"
#include "daemon/scheduler.h"
#include "proto/line.h"
#include "proto/rpc.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static struct hone_daemon parts;
static struct fuzz_input listing, empty_store;

static void list_devices(void)
{
    struct hone_error err = { 0 };
    cJSON *reply = cJSON_Parse("{\"result\": {\"absent\": {}, \"devices\": [{\"id\": \"opencl:0\", \"type\": \"cpu\","
                               " \"backend\": \"opencl\", \"name\": \"made up\", \"vendor\": \"\", \"vector_width\": 8,"
                               " \"compute_units\": 2, \"max_work_group_size\": 256, \"local_mem_size\": 65536,"
                               " \"memory_size\": 1e9, \"max_buffer_size\": 1e9, \"fingerprint\": \"1\"},"
                               " {\"id\": \"command:0\", \"backend\": \"command\", \"type\": \"cpu\"}]}}");
    fuzz_check(hone_sim_backend.list(hone_json_get(hone_json_get(reply, "result"), "devices"), &err) == HONE_OK, "%s",
               err.message);
    listing.text = hone_line_format(reply, &listing.size);
    cJSON_Delete(reply);
}

/* Copying a store is far quicker than making one. */
static void make_empty_store(void)
{
    struct hone_error err = { 0 };
    struct fuzz_path path = fuzz_path("empty.db");
    char *bytes = NULL, block[4096];
    hone_store_close(hone_store_open(path.text, &err));
    FILE *from = fopen(path.text, "re"), *to = open_memstream(&bytes, &empty_store.size);
    fuzz_check(from && to, "cannot make a store: %s", err.message);
    for (size_t got; (got = fread(block, 1, sizeof block, from)) > 0;)
        fwrite(block, 1, got, to);
    fclose(from);
    fclose(to);
    empty_store.text = bytes;
}

static enum hone_status find_device(void *devices, const char *id, struct hone_device_info *device,
                                    struct hone_error *err)
{
    return hone_devices_find(devices, id, device, err);
}

static void ignore_news(void *context)
{
}

static void open_parts(void)
{
    struct hone_error err = { 0 };
    fuzz_check(hone_paths_find(&parts.paths, fuzz_path("home").text, &err) == HONE_OK &&
                   hone_paths_create(&parts.paths, &err) == HONE_OK,
               "%s", err.message);
    fuzz_write("home/hone.db", empty_store);
    parts.devices = hone_devices_new(&parts);
    parts.schedule = hone_schedule_new(&parts);
    parts.scheduler = hone_scheduler_new(&parts, ignore_news, NULL);
    hone_scheduler_stop(parts.scheduler);
    parts.store = hone_store_open(parts.paths.store, &err);
    parts.board = hone_board_open(parts.paths.board, &err);
    parts.catalog = (struct hone_catalog){ parts.store, find_device, parts.devices };
    fuzz_check(parts.store && parts.board && (parts.misses = hone_misses_start(&parts, &err)), "%s", err.message);
}

static void close_parts(void)
{
    if (!parts.store)
        return;
    hone_misses_stop(parts.misses);
    hone_schedule_free(parts.schedule);
    hone_scheduler_free(parts.scheduler);
    hone_devices_free(parts.devices);
    hone_store_close(parts.store);
    hone_board_close(parts.board);
    hone_remove_tree(fuzz_path("home").text);
    parts = (struct hone_daemon){ 0 };
}

/* Returns whether it is a result. */
static bool check_reply(const struct hone_exchange *exchange)
{
    struct hone_error err;
    fuzz_check(memchr(exchange->reply, '\n', exchange->reply_length) == exchange->reply + exchange->reply_length - 1,
               "a reply is not one line");
    cJSON *reply = hone_json_parse(exchange->reply, exchange->reply_length, &err);
    const cJSON *error = hone_json_get(reply, "error");
    fuzz_check(reply, "a reply is %s", err.message);
    fuzz_check(cJSON_IsObject(hone_json_get(reply, "result")) != (error != NULL),
               "a reply needs a result or else an error");
    double code = hone_json_number(error, "code", 0);
    const char *message = hone_json_text(error, "message", "");
    fuzz_check(!error || (message[0] && code != HONE_OK && code <= HONE_NOT_FOUND),
               "refused with the code %g and the message '%s'", code, message);
    cJSON_Delete(reply);
    return !error;
}

/* Returns whether the store may have changed. */
static bool exchange_line(const char *line, size_t length)
{
    static const char *const readers[] = { "best",   "best_many",     "survey",  "ops",    "devices",
                                           "export", "export_trials", "history", "status", "jobs" };
    struct hone_exchange exchange = { 0 };
    hone_exchange_read(&exchange, line, length);
    const struct hone_method *method = exchange.method;
    bool has_id = hone_json_get(exchange.request, "id");
    if (method)
        hone_exchange_begin(&exchange, &parts);
    fuzz_check(exchange.answered ? exchange.reply || !has_id : method && (method->flags & HONE_AWAITS_JOB),
               "a request is left without its reply");
    bool refused = exchange.reply && !check_reply(&exchange);
    hone_exchange_clear(&exchange);
    return method && !refused && hone_name_index(method->name, readers, HONE_COUNT(readers)) < 0;
}

static void run(struct fuzz_input input)
{
    bool changed = false;
    if (!listing.text) {
        hone_log_set_level(HONE_LOG_ERROR);
        list_devices();
        make_empty_store();
        atexit(close_parts);
    }
    fuzz_workers_say(listing);
    if (!parts.store)
        open_parts();
    for (const char *line = input.text, *end = line + input.size, *next; line < end; line = next + 1) {
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next : end;
        changed |= exchange_line(line, (size_t)(next - line));
    }
    if (changed) /* A finding must not depend on the inputs before it. */
        close_parts();
}

const struct fuzz_target fuzz_request = {
    run,
    "jsonrpc 2.0 id method params protocol submit blob jobs watch cancel trials best best_many pin unpin misses export "
    "export_trials import survey record_night adopted_misses history schedule schedule_add schedule_update "
    "schedule_remove merge gc devices ops status stop op operations problems device time strategy seed transfer "
    "kernels space wide verify kernel_type deterministic timeout build_timeout remeasure retry priority until check "
    "canary shape tensors tensors_by_op attributes weight explain plan operation config hash size offset data job "
    "documents clear cursor source rows at model backend vendor name compute_units fingerprint simulated time_ns "
    "default_time_ns answer pinned depth key started window suite phase summary state done start options keep dry_run "
    "gemm gemm/batched gemm/grouped gemm/quant gemm/gelu gemm/optimized elementwise/fused elementwise/softmax opencl "
    "sim sim:910b4 command replay m n k rows cols A B C fp16:column int8:zN fp32:row_vector expr epilogue alpha beta "
    "lda batch_count group_list group_count unaligned cache cold flush_mib l1_m random 90s 30d recording configs "
    "native "
};

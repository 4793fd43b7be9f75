#include "tests/support/test_device.h"

#include "tests/oclgrind/worker.h"

#include <sys/mman.h>
#include <unistd.h>

#define SHOWN_BYTES 1200

static struct test_device *in_use;

static const char *log_path(void)
{
    return format("%s/oclgrind.log", getenv("HONE_HOME"));
}

static bool is_oclgrind(enum test_device_kind kind)
{
    return kind == OCLGRIND_GPU || kind == OCLGRIND_CPU;
}

static const char *default_id(struct test_device *device)
{
    if (device->kind == SIMULATOR)
        return "sim:910b4";
    const cJSON *each, *listed = worker_result(worker_call(&device->worker, "{'do': 'devices'}"));
    cJSON_ArrayForEach (each, json_at(listed, "devices"))
        if (strcmp(text_at(each, "backend"), "opencl") == 0 && strcmp(text_at(each, "type"), "gpu") == 0)
            return text_at(each, "id");
    return "opencl:0";
}

static void set_oclgrind_environment(enum test_device_kind kind)
{
    if (access(OCLGRIND_DRIVER, R_OK) != 0)
        give_up("Oclgrind is not installed; run `make deps`");
    write_file(log_path(), "");
    setenv("OCLGRIND_LOG", log_path(), true);
    if (kind == OCLGRIND_CPU)
        setenv(OCLGRIND_AS_CPU, "1", true);
    else
        unsetenv(OCLGRIND_AS_CPU);
}

void test_device_open(struct test_device *device, enum test_device_kind kind)
{
    *device = (struct test_device){ .kind = kind, .shared_fd = memfd_create("test", MFD_CLOEXEC) };
    in_use = device;
    if (is_oclgrind(kind))
        set_oclgrind_environment(kind);
    worker_start_program(&device->worker, is_oclgrind(kind) ? OCLGRIND_WORKER : WORKER_PROGRAM, getenv("HONE_HOME"),
                         device->shared_fd);
    const cJSON *opened =
        worker_result(worker_call(&device->worker, "{'do': 'open', 'device': '%s'}", default_id(device)));
    hone_device_from_json(opened, &device->info);
    if (is_oclgrind(kind))
        assert_contains(device->info.name, "Oclgrind");
}

static void close_device(struct test_device *device)
{
    if (device->worker.pid > 0)
        close(device->shared_fd);
    worker_kill(&device->worker);
}

int test_device_teardown(void **state)
{
    if (in_use)
        close_device(in_use);
    return home_teardown(state);
}

const char *test_device_try_load(struct test_device *device, const cJSON *operation, const cJSON *problem)
{
    cJSON *request = parse_json(quoted("{'do': 'load', 'operations': []}"));
    cJSON_AddItemReferenceToArray(hone_json_get(request, "operations"), (cJSON *)operation);
    hone_json_put_copy(request, "problem", problem);
    const cJSON *reply = worker_exchange(&device->worker, request);
    if (hone_json_get(reply, "result"))
        reply = worker_call(&device->worker, "{'do': 'reference'}");
    return hone_json_is(hone_json_get(reply, "result"), "status", "ok") ? "" : print_json(reply);
}

void test_device_load(struct test_device *device, const cJSON *operation, const cJSON *problem)
{
    const char *refusal = test_device_try_load(device, operation, problem);
    if (refusal[0])
        give_up("no reference for %s: %s", print_json(problem), refusal);
}

static const char *describe(const cJSON *reply)
{
    if (!reply)
        return "the worker died or hung";
    const cJSON *outcome = worker_result(reply);
    if (strcmp(text_at(outcome, "status"), "ok") == 0)
        return strcmp(text_at(outcome, "verified"), "full") == 0 ? "" : format("ok: %s", text_at(outcome, "verified"));
    return format("%s: %s", text_at(outcome, "status"), hone_json_text(outcome, "message", ""));
}

const char *test_device_fault(struct test_device *device, const cJSON *config)
{
    cJSON *request = parse_json(quoted("{'do': 'check', 'operation': 0}"));
    hone_json_put_copy(request, "config", config);
    worker_send(&device->worker, request);
    const char *fault = describe(worker_await(&device->worker, PATIENCE_SECONDS));
    const char *log = is_oclgrind(device->kind) ? read_file(log_path()) : "";
    if (!fault[0] && !log[0])
        return "";
    close_device(device);
    test_device_open(device, device->kind);
    return format("%s%.*s", fault, SHOWN_BYTES, log);
}

void cases_from_environment(const char *variable, unsigned *first, unsigned *last)
{
    const char *range = getenv(variable);
    char *end;
    if (!range)
        return;
    *first = (unsigned)strtoul(range, &end, 10);
    *last = *end == '-' ? (unsigned)strtoul(end + 1, &end, 10) : *first;
    if (end == range || *end || *last < *first)
        give_up("%s must be a number or a range such as 100-299, not '%s'", variable, range);
}

void tests_from_environment(const char *variable)
{
    if (getenv(variable))
        cmocka_set_test_filter(getenv(variable));
}

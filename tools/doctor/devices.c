/* The checks of platforms, of a kernel and of timing noise. They use a worker of their own, so that they need no daemon
 * and survive a driver that crashes or hangs. */
#include "answers/listing.h"
#include "core/space.h"
#include "daemon/worker.h"
#include "ops/builtin.h"
#include "tools/doctor/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEADLINE_SECONDS 60
#define GEMM_SIZE 64
#define ROUNDS 16
#define CANARY_SIZE 500 /* 5 ms, so that a neighbour on the same core interrupts most runs */
#define DRIVER_REMEDY "reinstall or update the device's driver, and see what `clinfo` says"

/* Takes `request`. On failure, returns NULL. */
static cJSON *ask(struct hone_worker *worker, cJSON *request, struct hone_error *err)
{
    const struct hone_limits limits = { { DEADLINE_SECONDS, DEADLINE_SECONDS, DEADLINE_SECONDS }, 0, -1 };
    struct hone_call call;
    hone_worker_call(worker, request, &limits, &call);
    *err = call.error;
    return call.result;
}

/* For a request whose result is one outcome or none, or a list of which the last counts. */
static enum hone_status run(struct hone_worker *worker, cJSON *request, struct hone_samples *samples,
                            struct hone_error *err)
{
    struct hone_outcome outcome = { 0 };
    cJSON *result = ask(worker, request, err);
    if (!result)
        return hone_failure(err);
    const cJSON *last = cJSON_IsArray(result) ? cJSON_GetArrayItem(result, cJSON_GetArraySize(result) - 1) : result;
    if (hone_json_get(last, "status"))
        hone_outcome_from_json(last, &outcome);
    cJSON_Delete(result);
    *samples = outcome.samples;
    if (outcome.status != HONE_TRIAL_OK)
        return hone_fail(err, HONE_DEVICE, "%s: %.900s", hone_trial_status_names[outcome.status], outcome.message);
    return worker->pid ? HONE_OK : hone_fail(err, HONE_DEVICE, "the kernel damaged its process");
}

/* Binds the default config of the first built-in GEMM that suits the device. */
static enum hone_status choose_gemm(const struct hone_device_info *device, struct hone_problem *problem,
                                    struct hone_binding *binding, struct hone_error *err)
{
    struct hone_builtins gemms = hone_builtins_of("gemm/basic", device->backend);
    cJSON *json = cJSON_CreateObject(), *shape = cJSON_AddObjectToObject(json, "shape");
    cJSON_AddNumberToObject(shape, "m", GEMM_SIZE);
    cJSON_AddNumberToObject(shape, "n", GEMM_SIZE);
    cJSON_AddNumberToObject(shape, "k", GEMM_SIZE);
    bool found = false;
    for (size_t i = 0; i < gemms.count && !found; i++)
        found = hone_problem_parse(gemms.items[i], json, problem, err) == HONE_OK &&
                hone_bind(binding, gemms.items[i], problem, device, err) == HONE_OK &&
                !hone_binding_violation(binding, gemms.items[i]->suits) && hone_bind_default(binding, err) == HONE_OK;
    cJSON_Delete(json);
    return found ? HONE_OK : hone_fail(err, HONE_UNSUPPORTED, "no built-in GEMM runs on %s", device->id);
}

static cJSON *with_config(cJSON *request, const struct hone_binding *gemm)
{
    hone_json_put(request, "config", hone_binding_config(gemm));
    return request;
}

static enum hone_status verify(struct hone_worker *worker, const char *device, const struct hone_binding *gemm,
                               struct hone_error *err)
{
    struct hone_samples ignored;
    cJSON *request = hone_worker_request("open");
    cJSON_AddStringToObject(request, "device", device);
    HONE_TRY(run(worker, request, &ignored, err));
    request = hone_worker_request("load");
    cJSON_AddItemReferenceToArray(cJSON_AddArrayToObject(request, "operations"), gemm->op->document);
    hone_json_put(request, "problem", hone_problem_to_json(gemm->problem));
    HONE_TRY(run(worker, request, &ignored, err));
    HONE_TRY(run(worker, with_config(hone_worker_request("reference"), gemm), &ignored, err));
    return run(worker, with_config(hone_worker_request("check"), gemm), &ignored, err);
}

static void check_noise(struct doctor *doctor, struct hone_worker *worker, const struct hone_binding *gemm)
{
    struct hone_samples canary = { 0 };
    struct hone_error err;
    cJSON *request = hone_worker_request("time");
    with_config(hone_json_push_object(cJSON_AddArrayToObject(request, "candidates")), gemm);
    cJSON_AddNumberToObject(request, "min_rounds", ROUNDS);
    cJSON_AddNumberToObject(request, "max_rounds", ROUNDS);
    cJSON_AddNumberToObject(request, "canary", CANARY_SIZE);
    if (run(worker, request, &canary, &err) != HONE_OK) {
        doctor_note(doctor, "noise", DOCTOR_FAULT, DRIVER_REMEDY, "cannot time a kernel: %s", err.message);
        return;
    }
    struct hone_interval time = hone_median_interval(&canary);
    bool noisy = hone_is_noisy(time);
    doctor_note(doctor, "noise", noisy ? DOCTOR_WARNING : DOCTOR_OK,
                noisy ? "close configs cannot be told apart, so stop other work on the device, `hone jobs` included, "
                        "and fix its clock (for a CPU, `cpupower frequency-set -g performance`)"
                      : NULL,
                "%zu runs of a fixed kernel give %s, in an interval %.1f%% wide", canary.count,
                hone_format_ns(time.median).text, 100 * (time.high - time.low) / time.median);
}

static void check_kernel(struct doctor *doctor, struct hone_worker *worker, const struct hone_device_info *device)
{
    struct hone_problem problem;
    struct hone_binding gemm;
    struct hone_error err;
    if (choose_gemm(device, &problem, &gemm, &err) != HONE_OK) {
        doctor_note(doctor, "kernel", DOCTOR_WARNING, "name an OpenCL or a simulated device to test", "%s",
                    err.message);
    } else if (verify(worker, device->id, &gemm, &err) != HONE_OK) {
        doctor_note(doctor, "kernel", DOCTOR_FAULT, DRIVER_REMEDY, "a built-in GEMM fails on %s: %s", device->id,
                    err.message);
    } else {
        doctor_note(doctor, "kernel", DOCTOR_OK, NULL, "a built-in GEMM builds and is right on %s", device->id);
        check_noise(doctor, worker, &gemm);
    }
}

static void check_platforms(struct doctor *doctor, const cJSON *listing)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, hone_json_get(listing, "devices"))
        if (strcmp(hone_json_text(item, "backend", ""), "opencl") == 0)
            doctor_note(doctor, "platforms", DOCTOR_OK, NULL, "%s is %s (%s)", hone_json_text(item, "id", ""),
                        hone_json_text(item, "name", ""), hone_json_text(item, "fingerprint", ""));
    cJSON_ArrayForEach (item, hone_json_get(listing, "absent")) {
        /* Of OpenCL, a worker says "why; the remedy". Any other back end has met a faulty file. */
        bool opencl = strcmp(item->string, "opencl") == 0;
        const char *text = cJSON_IsString(item) ? item->valuestring : "", *remedy = opencl ? strstr(text, "; ") : NULL;
        const char *usual = opencl ? DRIVER_REMEDY : "correct that file, or remove it";
        bool needed = opencl && !(doctor->device && hone_listing_match(listing, doctor->device));
        doctor_note(doctor, "platforms", needed ? DOCTOR_FAULT : DOCTOR_WARNING, remedy ? remedy + 2 : usual, "%.*s",
                    remedy ? (int)(remedy - text) : INT_MAX, text);
    }
}

static enum hone_status check_with(struct doctor *doctor, struct hone_worker *worker, struct hone_error *err)
{
    struct hone_device_info device;
    cJSON *listing = ask(worker, hone_worker_request("devices"), err);
    if (!listing) {
        doctor_note(doctor, "platforms", DOCTOR_FAULT, DRIVER_REMEDY, "cannot list the devices: %s", err->message);
        return HONE_OK;
    }
    check_platforms(doctor, listing);
    enum hone_status status = hone_listing_find(listing, doctor->device ? doctor->device : "opencl", &device, err);
    cJSON_Delete(listing);
    if (status == HONE_OK)
        check_kernel(doctor, worker, &device);
    return status == HONE_DEVICE ? HONE_OK : status;
}

/* Its number must be above those that the worker's descriptors are given. */
static int make_shared_file(void)
{
    int file = memfd_create("hone-problem", MFD_CLOEXEC);
    int moved = fcntl(file, F_DUPFD_CLOEXEC, HONE_WORKER_SHARED_FD + 1);
    close(file);
    return moved;
}

/* The worker gets an empty cache, so that the driver's compiler really runs. */
enum hone_status doctor_check_devices(struct doctor *doctor, struct hone_error *err)
{
    struct hone_daemon host = { .paths = doctor->paths, .settings = doctor->settings };
    struct hone_worker worker = { 0 };
    if (!doctor->worker_program[0])
        return HONE_OK;
    memcpy(host.worker_program, doctor->worker_program, sizeof host.worker_program);
    if (!hone_make_temporary(host.paths.cache)) {
        doctor_note(doctor, "platforms", DOCTOR_FAULT, "set TMPDIR to a folder that you can write to",
                    "cannot make %s: %s", host.paths.cache, strerror(errno));
        return HONE_OK;
    }
    enum hone_status status = HONE_OK;
    int shared_file = make_shared_file();
    if (hone_worker_start(&worker, &host, shared_file, err) == HONE_OK)
        status = check_with(doctor, &worker, err);
    else
        doctor_note(doctor, "platforms", DOCTOR_FAULT, "install hone again", "%s", err->message);
    hone_worker_stop(&worker);
    close(shared_file);
    hone_remove_tree(host.paths.cache);
    return status;
}

/* CLBlast as shipped, and with the parameters that its own tuners found. It is loaded at run time, so that the
 * benchmark also runs where it is missing. Parameters cannot be taken back, so the tuned one is a second copy. */
#include "proto/formats/text_file.h"
#include "tools/bench/contestants.h"

#include <clblast_c.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PARAMETERS 32
#define MAX_RESULT_BYTES (64 << 20)

static struct library {
    __typeof__(CLBlastSgemm) *sgemm;
    __typeof__(CLBlastSgemv) *sgemv;
    __typeof__(CLBlastOverrideParameters) *override;
} shipped, tuned;

/* A tuner writes a file for each of its stages. */
static const struct {
    const char *kernel, *files;
} kernels[] = {
    { "Xgemm", "xgemm_[0-9]*" },
    { "XgemmDirect", "xgemm_direct_*" },
    { "Xgemv", "xgemv" },
    { "XgemvFast", "xgemv_fast" },
    { "XgemvFastRot", "xgemv_fast_rot" },
    { "Copy", "copy" },
    { "Pad", "pad" },
    { "Transpose", "transpose" },
    { "Padtranspose", "padtranspose" },
};

static enum hone_status load(struct library *library, Lmid_t space, struct hone_error *err)
{
    void *handle = dlmopen(space, "libclblast.so.1", RTLD_NOW);
    if (!handle)
        return hone_fail(err, HONE_NOT_FOUND, "%s", dlerror());
    *library = (struct library){ dlsym(handle, "CLBlastSgemm"), dlsym(handle, "CLBlastSgemv"),
                                 dlsym(handle, "CLBlastOverrideParameters") };
    return HONE_OK;
}

static double best_time(const cJSON *result)
{
    return strtod(hone_json_text(result, "best_time", "inf"), NULL);
}

/* The stage with the fastest config, for the caller to delete; NULL if there is none. */
static cJSON *read_fastest(const char *folder, const char *files)
{
    char pattern[PATH_MAX];
    glob_t found = { 0 };
    cJSON *fastest = NULL;
    struct hone_error ignored;
    snprintf(pattern, sizeof pattern, "%s/clblast_%s_32.json", folder, files);
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *text = hone_text_file_read(found.gl_pathv[i], MAX_RESULT_BYTES, &ignored);
        cJSON *result = cJSON_Parse(text);
        bool faster = best_time(result) < best_time(fastest);
        cJSON_Delete(faster ? fastest : result);
        fastest = faster ? result : fastest;
        free(text);
    }
    globfree(&found);
    return fastest;
}

/* `pairs` is "KWG=32 MWG=64 ...". */
static CLBlastStatusCode override(const struct rig *rig, const char *kernel, const char *pairs)
{
    char text[1024], *rest = text;
    const char *names[MAX_PARAMETERS];
    size_t values[MAX_PARAMETERS], count = 0;
    printf("CLBlast's tuner chose for %s: %s\n", kernel, pairs);
    snprintf(text, sizeof text, "%s", pairs);
    while (count < MAX_PARAMETERS && (names[count] = strsep(&rest, "=")) && rest)
        values[count++] = strtoul(strsep(&rest, " "), NULL, 10);
    return tuned.override(rig->id, kernel, CLBlastPrecisionSingle, count, names, values);
}

static enum hone_status open_tuned(const struct rig *rig, struct hone_error *err)
{
    for (size_t i = 0; rig->clblast_results && i < HONE_COUNT(kernels); i++) {
        cJSON *result = read_fastest(rig->clblast_results, kernels[i].files);
        if (!result)
            continue;
        enum hone_status status = tuned.sgemm ? HONE_OK : load(&tuned, LM_ID_NEWLM, err);
        if (status == HONE_OK)
            status = rig_check(override(rig, kernels[i].kernel, hone_json_text(result, "best_parameters", "")),
                               kernels[i].kernel, err);
        cJSON_Delete(result);
        HONE_TRY(status);
    }
    return tuned.sgemm ? HONE_OK : hone_fail(err, HONE_NOT_FOUND, "`make bench-tune-clblast` runs its tuners");
}

static enum hone_status open_shipped(const struct rig *rig, struct hone_error *err)
{
    return load(&shipped, LM_ID_BASE, err);
}

static CLBlastStatusCode multiply(const struct library *library, const struct ring *ring)
{
    const struct product *p = &ring->product;
    cl_command_queue queue = ring->rig->queue;
    cl_mem a = p->a->memory, b = p->b->memory, c = ring->output->memory;
    if (p->n == 1)
        return library->sgemv(p->by_row != p->flip_a ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor,
                              CLBlastTransposeNo, p->m, p->k, 1, a, 0, p->lda, b, 0, 1, 0, c, 0, 1, &queue, NULL);
    return library->sgemm(p->by_row ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor,
                          p->flip_a ? CLBlastTransposeYes : CLBlastTransposeNo,
                          p->flip_b ? CLBlastTransposeYes : CLBlastTransposeNo, p->m, p->n, p->k, 1, a, 0, p->lda, b, 0,
                          p->ldb, 0, c, 0, p->ldc, &queue, NULL);
}

static enum hone_status call_shipped(const struct ring *ring, struct hone_error *err)
{
    return rig_check(multiply(&shipped, ring), "call", err);
}

static enum hone_status call_tuned(const struct ring *ring, struct hone_error *err)
{
    return rig_check(multiply(&tuned, ring), "call", err);
}

#define CLBLAST(name, opener, caller)                                                                                  \
    {                                                                                                                  \
        name, .bystander = true, .open = (opener), .enter = enter_plain_fp32, .call = (caller),                        \
              .wait = race_wait_for_queue, .fetch = ring_fetch_output                                                  \
    }

const struct contestant clblast_contestant = CLBLAST("CLBlast", open_shipped, call_shipped);
const struct contestant tuned_clblast_contestant = CLBLAST("tuned CLBlast", open_tuned, call_tuned);

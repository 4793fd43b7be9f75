/* oneDNN's sgemm. The library is loaded at run time, so that the benchmark also runs where it is missing. */
#include "tools/bench/contestants.h"
#include "tools/bench/cores.h"

#include <dlfcn.h>
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>

static __typeof__(dnnl_sgemm) *sgemm;

/* OpenMP reads its settings as it loads, and then ties this thread to the first core. */
static enum hone_status load(const struct rig *rig, struct hone_error *err)
{
    cores_unpin();
    setenv("OMP_PROC_BIND", "true", false);
    void *library = dlopen("libdnnl.so", RTLD_NOW);
    cores_unpin();
    if (!library)
        return hone_fail(err, HONE_NOT_FOUND, "%s", dlerror());
    __typeof__(dnnl_version) *version = dlsym(library, "dnnl_version");
    sgemm = dlsym(library, "dnnl_sgemm");
    if (!version || !sgemm)
        return hone_fail(err, HONE_NOT_FOUND, "the library has no dnnl_sgemm");
    printf("oneDNN %d.%d.%d\n", version()->major, version()->minor, version()->patch);
    return HONE_OK;
}

/* It knows only matrices by rows. By columns, C is the product of B and A, each read as its transpose. */
static enum hone_status call(const struct ring *ring, struct hone_error *err)
{
    const struct product *p = &ring->product;
    char a_order = p->flip_a ? 'T' : 'N', b_order = p->flip_b ? 'T' : 'N';
    float *a = p->a->host, *b = p->b->host, *c = ring->output->host;
    dnnl_status_t code = p->by_row ? sgemm(a_order, b_order, p->m, p->n, p->k, 1, a, p->lda, b, p->ldb, 0, c, p->ldc)
                                   : sgemm(b_order, a_order, p->n, p->m, p->k, 1, b, p->ldb, a, p->lda, 0, c, p->ldc);
    return code == dnnl_success ? HONE_OK : hone_fail(err, HONE_DEVICE, "status %d", (int)code);
}

const struct contestant onednn_contestant = { "oneDNN", .on_host = true, .open = load, .enter = enter_plain_fp32,
                                              .call = call };

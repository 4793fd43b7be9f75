/* OpenBLAS, as the peer that the targets name and as the source of the expected product. */
#include "core/random.h"
#include "tools/bench/contestants.h"
#include "tools/bench/loops.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>

#define SPOT_CHECKS 32

static void multiply(const struct product *p, float *c)
{
    if (p->n == 1)
        cblas_sgemv(p->by_row != p->flip_a ? CblasRowMajor : CblasColMajor, CblasNoTrans, p->m, p->k, 1, p->a->host,
                    p->lda, p->b->host, 1, 0, c, 1);
    else
        cblas_sgemm(p->by_row ? CblasRowMajor : CblasColMajor, p->flip_a ? CblasTrans : CblasNoTrans,
                    p->flip_b ? CblasTrans : CblasNoTrans, p->m, p->n, p->k, 1, p->a->host, p->lda, p->b->host, p->ldb,
                    0, c, p->ldc);
}

static enum hone_status call(const struct ring *ring, struct hone_error *err)
{
    const struct product *p = &ring->product;
    multiply(p, ring->output->host);
    if (p->bias)
        loops_bias_gelu(ring->output->host, p->bias->host, (size_t)p->m, (size_t)p->n);
    return HONE_OK;
}

/* OpenBLAS takes older kernels for a CPU that it does not know, and beating those would mean nothing. */
static enum hone_status introduce(const struct rig *rig, struct hone_error *err)
{
    static const char *const generic[] = { "Prescott", "Katmai", "Unknown", "generic", "armv8", "ARMV8" };
    static const char *const without_avx512[] = { "Nehalem", "Sandybridge", "Haswell", "Zen" };
    const char *core = openblas_get_corename();
    bool has_avx512 = false;
#ifdef __x86_64__
    has_avx512 = __builtin_cpu_supports("avx512vl");
#endif
    printf("%s\nOpenBLAS chose its %s kernels, on %d threads\n", openblas_get_config(), core,
           openblas_get_num_threads());
    bool outdated = hone_name_index(core, generic, HONE_COUNT(generic)) >= 0 ||
                    (has_avx512 && hone_name_index(core, without_avx512, HONE_COUNT(without_avx512)) >= 0);
    if (outdated)
        return hone_fail(err, HONE_UNSUPPORTED, "this CPU can run newer kernels; name them in OPENBLAS_CORETYPE");
    if (rig_is_cpu(rig) && openblas_get_num_threads() < rig->device.compute_units)
        return hone_fail(err, HONE_UNSUPPORTED, "hone would have %d threads; is OPENBLAS_NUM_THREADS set?",
                         (int)rig->device.compute_units);
    return HONE_OK;
}

const struct contestant openblas_contestant = { "OpenBLAS", .on_host = true, .open = introduce, .call = call };

static size_t place(bool by_row, int ld, size_t row, size_t col)
{
    return by_row ? row * (size_t)ld + col : col * (size_t)ld + row;
}

/* Some plain dot products vouch for the way that OpenBLAS is called. */
static enum hone_status spot_check(const struct ring *ring, struct hone_error *err)
{
    const struct product *p = &ring->product;
    uint64_t random = 1;
    for (int i = 0; i < SPOT_CHECKS; i++) {
        size_t row = hone_random_below(&random, (uint64_t)p->m), col = hone_random_below(&random, (uint64_t)p->n);
        double sum = 0;
        for (size_t depth = 0; depth < (size_t)p->k; depth++)
            sum += (double)p->a->host[place(p->by_row != p->flip_a, p->lda, row, depth)] *
                   p->b->host[place(p->by_row != p->flip_b, p->ldb, depth, col)];
        if (!(fabs(sum - ring->expected[place(p->by_row, p->ldc, row, col)]) <= ring->tolerance))
            return hone_fail(err, HONE_DEVICE, "OpenBLAS is wrong in row %zu, column %zu", row, col);
    }
    return HONE_OK;
}

static void expect_gelu(const struct ring *ring)
{
    for (size_t i = 0; i < ring->output->count; i++) {
        double x = (double)ring->expected[i] + ring->product.bias->host[i % (size_t)ring->product.n];
        ring->expected[i] = (float)(x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))));
    }
}

static bool is_by_row(const cJSON *answer, const char *tensor)
{
    return strstr(hone_json_text(hone_json_get(answer, "tensors"), tensor, ""), ":row") != NULL;
}

enum hone_status ring_load_gemm(struct ring *ring, const cJSON *answer, struct hone_error *err)
{
    const cJSON *shape = hone_json_get(answer, "shape");
    int m = (int)hone_json_number(shape, "m", 0), n = (int)hone_json_number(shape, "n", 0);
    int k = (int)hone_json_number(shape, "k", 0);
    bool a_by_row = is_by_row(answer, "A"), b_by_row = is_by_row(answer, "B"), by_row = is_by_row(answer, "C");
    HONE_TRY(ring_add(ring, answer, err));
    HONE_TRY(ring_choose_output(ring, "C", 1e-6 * k + 1e-5, err));
    ring->product = (struct product){
        .m = m,
        .n = n,
        .k = k,
        .lda = a_by_row ? k : m,
        .ldb = b_by_row ? n : k,
        .ldc = by_row ? n : m,
        .by_row = by_row,
        .flip_a = a_by_row != by_row,
        .flip_b = b_by_row != by_row,
        .a = ring_tensor(ring, "A"),
        .b = ring_tensor(ring, "B"),
        .bias = ring_tensor(ring, "bias"),
    };
    multiply(&ring->product, ring->expected);
    HONE_TRY(spot_check(ring, err));
    if (ring->product.bias)
        expect_gelu(ring);
    return HONE_OK;
}

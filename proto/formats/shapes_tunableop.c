/* A row of PyTorch's TunableOp, tuned or not: GemmStridedBatchedTunableOp_Half_TN,tn_M_N_K_B_BATCH_ld_A_B_C. The
 * sizes and transposes are those of the BLAS call, not of PyTorch's row-major tensors. */
#include "proto/formats/shapes_gemm.h"

#include <string.h>

#define MARK "TunableOp_"

static enum hone_status set(struct hone_call *call, enum hone_call_field field, const char *text,
                            struct hone_error *err)
{
    return hone_call_set(call, field, text ? text : "", text ? strlen(text) : 0, err);
}

static enum hone_status set_transposes(struct hone_call *call, const char *letters, struct hone_error *err)
{
    HONE_TRY(hone_call_set(call, HONE_CALL_TRANS_A, letters, 1, err));
    return hone_call_set(call, HONE_CALL_TRANS_B, letters + 1, 1, err);
}

/* Sets `count` fields, from `first` on, to the signature's next parts. */
static enum hone_status set_parts(struct hone_call *call, int first, int count, char **rest, struct hone_error *err)
{
    for (int i = 0; i < count; i++)
        HONE_TRY(set(call, first + i, strsep(rest, "_"), err));
    return HONE_OK;
}

static enum hone_status read_signature(struct hone_call *call, const char *transposes, char *rest,
                                       struct hone_error *err)
{
    const char *letters = strsep(&rest, "_");
    if (strlen(letters) != 2 || strcasecmp(letters, transposes) != 0)
        return hone_fail(err, HONE_INVALID, "the operator ends in %s, so its signature must look like %s_M_N_K",
                         transposes, transposes);
    HONE_TRY(set_transposes(call, letters, err));
    HONE_TRY(set_parts(call, HONE_CALL_M, 3, &rest, err));
    for (const char *label; (label = strsep(&rest, "_"));) {
        if (strcasecmp(label, "B") == 0)
            HONE_TRY(set_parts(call, HONE_CALL_BATCH, 1, &rest, err));
        else if (strcasecmp(label, "ld") == 0)
            HONE_TRY(set_parts(call, HONE_CALL_LDA, 3, &rest, err));
        else
            return hone_fail(err, HONE_INVALID, "the signature has an unknown part, '%s'", label);
    }
    return HONE_OK;
}

enum hone_status hone_call_from_tunableop(struct hone_call *call, char *name, char *signature, struct hone_error *err)
{
    static const char *const plain[] = { "Gemm", "GemmStridedBatched", "GemmAndBias" };
    char *mark = strstr(name, MARK), *last = strrchr(name, '_');
    if (!mark || last < mark + strlen(MARK))
        return hone_fail(err, HONE_INVALID, "%.80s is not an operator such as GemmTunableOp_Half_TN", name);
    char *type = mark + strlen(MARK);
    *mark = *last = '\0';
    if (hone_name_index(name, plain, HONE_COUNT(plain)) < 0)
        return set(call, HONE_CALL_FUNCTION, name, err);
    if (strcmp(name, "GemmAndBias") == 0)
        HONE_TRY(set(call, HONE_CALL_EPILOGUE, "bias", err));
    if (strcmp(type, "tf32") == 0) /* The tensors are fp32, and only the products are rounded. */
        HONE_TRY(set(call, HONE_CALL_COMPUTE_TYPE, type, err));
    HONE_TRY(set(call, HONE_CALL_PRECISION, strcmp(type, "tf32") == 0 ? "float" : type, err));
    HONE_TRY(set(call, HONE_CALL_FUNCTION, "gemm", err));
    return read_signature(call, last + 1, signature, err);
}

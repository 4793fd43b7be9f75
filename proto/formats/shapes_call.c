#include "proto/formats/shapes_gemm.h"

#include <stdio.h>
#include <string.h>

const char *const hone_call_field_names[HONE_CALL_FIELDS] = {
    [HONE_CALL_M] = "m",
    [HONE_CALL_N] = "n",
    [HONE_CALL_K] = "k",
    [HONE_CALL_A_TYPE] = "a_type",
    [HONE_CALL_B_TYPE] = "b_type",
    [HONE_CALL_C_TYPE] = "c_type",
    [HONE_CALL_D_TYPE] = "d_type",
    [HONE_CALL_A_LAYOUT] = "A's layout",
    [HONE_CALL_B_LAYOUT] = "B's layout",
    [HONE_CALL_C_LAYOUT] = "C's layout",
    [HONE_CALL_LDA] = "lda",
    [HONE_CALL_LDB] = "ldb",
    [HONE_CALL_LDC] = "ldc",
    [HONE_CALL_LDD] = "ldd",
    [HONE_CALL_TRANS_A] = "transA",
    [HONE_CALL_TRANS_B] = "transB",
    [HONE_CALL_PRECISION] = "precision",
    [HONE_CALL_COMPUTE_TYPE] = "compute_type",
    [HONE_CALL_ALPHA] = "alpha",
    [HONE_CALL_BETA] = "beta",
    [HONE_CALL_BATCH] = "batch_count",
    [HONE_CALL_COUNT] = "call_count",
    [HONE_CALL_REPEATS] = "the count",
    [HONE_CALL_FUNCTION] = "the function",
    [HONE_CALL_EPILOGUE] = "the epilogue",
};

/* The spellings of rocBLAS, hipBLASLt and CUTLASS. PyTorch's are among hone's own. */
static const char *const foreign_dtypes[HONE_DTYPE_COUNT] = {
    [HONE_FP16] = "f16_r f16 h", [HONE_BF16] = "bf16_r",      [HONE_FP32] = "f32_r f32 s", [HONE_FP64] = "f64_r f64 d",
    [HONE_INT8] = "i8_r s8",     [HONE_U8] = "u8_r",          [HONE_INT16] = "s16",        [HONE_UINT16] = "u16",
    [HONE_INT32] = "i32_r s32",  [HONE_UINT32] = "u32_r u32",
};

enum hone_status hone_call_set(struct hone_call *call, enum hone_call_field field, const char *text, size_t length,
                               struct hone_error *err)
{
    char *value = call->fields[field];
    if (length == 0 || length >= sizeof call->fields[field])
        return hone_fail(err, HONE_INVALID, "%s has %s", hone_call_field_names[field],
                         length ? "too long a value" : "no value");
    if (value[0] && (strlen(value) != length || strncmp(value, text, length) != 0))
        return hone_fail(err, HONE_INVALID, "%s is given twice, as %s and %.*s", hone_call_field_names[field], value,
                         (int)length, text);
    snprintf(value, sizeof call->fields[field], "%.*s", (int)length, text);
    return HONE_OK;
}

const char *hone_call_dtype(const char *name)
{
    enum hone_dtype dtype;
    struct hone_error ignored;
    for (int i = 0; i < HONE_DTYPE_COUNT; i++)
        if (foreign_dtypes[i] && hone_is_identifier(name) && hone_mentions(foreign_dtypes[i], name))
            return hone_dtypes[i].name;
    return hone_dtype_parse(name, &dtype, &ignored) == HONE_OK ? hone_dtypes[dtype].name : NULL;
}

bool hone_call_is_plain_gemm(const char *function)
{
    static const char *const names[] = {
        "gemm",   "gemm_ex",   "gemm_batched", "gemm_batched_ex", "gemm_strided_batched", "gemm_strided_batched_ex",
        "matmul", "universal",
    };
    return hone_name_index(function, names, HONE_COUNT(names)) >= 0;
}

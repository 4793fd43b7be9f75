/* proto/formats/shapes_gemm.h: a GEMM as another tool records it, and the problem that stands for it. */
#ifndef HONE_PROTO_FORMATS_SHAPES_GEMM_H
#define HONE_PROTO_FORMATS_SHAPES_GEMM_H

#include "proto/formats/rows.h"
#include "proto/formats/shapes_list.h"

enum hone_call_field {
    HONE_CALL_M,
    HONE_CALL_N,
    HONE_CALL_K,
    HONE_CALL_A_TYPE,
    HONE_CALL_B_TYPE,
    HONE_CALL_C_TYPE,
    HONE_CALL_D_TYPE,
    HONE_CALL_A_LAYOUT,
    HONE_CALL_B_LAYOUT,
    HONE_CALL_C_LAYOUT,
    HONE_CALL_LDA,
    HONE_CALL_LDB,
    HONE_CALL_LDC,
    HONE_CALL_LDD,
    HONE_CALL_TRANS_A,
    HONE_CALL_TRANS_B,
    HONE_CALL_PRECISION, /* the type of each operand that has none */
    HONE_CALL_COMPUTE_TYPE,
    HONE_CALL_ALPHA,
    HONE_CALL_BETA,
    HONE_CALL_BATCH,
    HONE_CALL_COUNT,   /* as the library counted */
    HONE_CALL_REPEATS, /* as `uniq -c` did */
    HONE_CALL_FUNCTION,
    HONE_CALL_EPILOGUE, /* what is fused with the product */
    HONE_CALL_FIELDS
};

/* The record's own words, each empty if it says nothing. Zeroed, it is empty. */
struct hone_call {
    char fields[HONE_CALL_FIELDS][64];
};

extern const char *const hone_call_field_names[HONE_CALL_FIELDS];

/* Copies `length` bytes of `text`. A second, different value is an error, as when two calls share a line. */
enum hone_status hone_call_set(struct hone_call *call, enum hone_call_field field, const char *text, size_t length,
                               struct hone_error *err);

/* hone's name for another tool's dtype, or NULL if it has none. */
const char *hone_call_dtype(const char *name);

/* Whether the function multiplies dense matrices, alone or in a batch. */
bool hone_call_is_plain_gemm(const char *function);

/* Whether the operation has the sizes m, n and k. */
bool hone_shape_list_takes_gemms(const struct hone_shape_list *list);

/* Adds the call's problem or skips it, with a remark on each thing that the problem leaves out. An operand without a
 * layout follows BLAS: it is column-major, and so row-major if transposed. */
enum hone_status hone_shape_add_call(struct hone_shape_list *list, const struct hone_call *call,
                                     struct hone_error *err);

/* Reads TunableOp's operator, such as GemmTunableOp_Half_TN, and signature. Edits both. */
enum hone_status hone_call_from_tunableop(struct hone_call *call, char *name, char *signature, struct hone_error *err);

bool hone_is_cutlass_header(const struct hone_row *row);

/* `cursor` stands before a header. */
enum hone_status hone_shapes_from_cutlass(struct hone_shape_list *list, struct hone_row_cursor cursor,
                                          struct hone_error *err);

#endif

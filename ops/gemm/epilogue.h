/* ops/gemm/epilogue.h: the GEMM reference with a caller's last step, which sees each tile before it is rounded. */
#ifndef HONE_OPS_GEMM_EPILOGUE_H
#define HONE_OPS_GEMM_EPILOGUE_H

#include "ops/reference.h"

#define HONE_ACC_TILE_SIDE 1024 /* at most */

struct hone_acc_tile {
    const struct hone_patch *c; /* where it lies in C */
    double *values;             /* alpha A B + beta C without gaps, by row if C's runs lie along rows */
    double magnitude;           /* the typical size of a value */
    size_t depths;              /* the products in a value */
};

/* `apply` puts the results in place of the values, and may change the magnitude. */
struct hone_epilogue {
    void (*apply)(void *context, struct hone_acc_tile *tile);
    void *context;
};

/* As hone_gemm_reference(). Arguments after the GEMM's own are the epilogue's concern. */
enum hone_status hone_gemm_reference_with(struct hone_host_call *call, const struct hone_epilogue *epilogue,
                                          struct hone_error *err);

#endif

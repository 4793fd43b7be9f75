/* direct.cl: GEMM for small problems: no packing, no local memory, one launch.
 *
 * A work-item computes MR rows by NV vectors of the output over the whole depth. There must be at least VW columns. */
#include "common.cl"

__kernel void gemm_direct(GEMM_ARGS EPILOGUE_ARGS)
{
    FIND_GEMM(g);
    const long j0 = get_global_id(0) * (NV * VW), i0 = get_global_id(1) * MR;
    if (i0 >= g.rows || j0 >= g.cols)
        return;

    /* Rows and vectors that cross an edge move back inside. What they then repeat is not stored. */
    __global const in_t *row[MR], *col[NV];
    sumv sum[MR][NV];
    UNROLL for (int v = 0; v < NV; v++)
        col[v] = RIGHT_AT(g, 0, min(j0 + v * VW, g.cols - VW));
    UNROLL for (int i = 0; i < MR; i++) {
        row[i] = LEFT_AT(g, min(i0 + i, g.rows - 1), 0);
        UNROLL for (int v = 0; v < NV; v++)
            sum[i][v] = 0;
    }

    for (long p = 0; p < g.depth; p++) {
        sumv right[NV];
        UNROLL for (int v = 0; v < NV; v++)
            right[v] = RIGHT_ROW ? LOAD_V(col[v] + p * g.right_stride) : gather(col[v] + p, g.right_stride);
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                sum[i][v] += LOAD(row[i] + (LEFT_ROW ? p : p * g.left_stride)) * right[v];
    }

    if (OUT_ROW && i0 + MR <= g.rows && j0 + NV * VW <= g.cols) {
        UNROLL for (int i = 0; i < MR; i++)
            UNROLL for (int v = 0; v < NV; v++)
                finish_vector(g, i0 + i, j0 + v * VW, sum[i][v]);
        return;
    }
    /* Indexing `sum` by a variable would take it out of registers in the inner loop too. */
    union lanes copy[MR][NV];
    UNROLL for (int i = 0; i < MR; i++)
        UNROLL for (int v = 0; v < NV; v++)
            copy[i][v].all = sum[i][v];
    NO_UNROLL for (int i = 0; i < MR && i0 + i < g.rows; i++)
        NO_UNROLL for (int v = 0; v < NV; v++) {
            const long first = j0 + v * VW, start = min(first, g.cols - VW);
            NO_UNROLL for (long j = first; j < start + VW; j++)
                finish_element(g, i0 + i, j, copy[i][v].lane[j - start]);
        }
}

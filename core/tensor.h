/* core/tensor.h: a tensor's configuration, written dtype:layout. */
#ifndef HONE_CORE_TENSOR_H
#define HONE_CORE_TENSOR_H

#include "core/dtype.h"
#include "core/text.h"

enum hone_layout {
    HONE_ROW,
    HONE_COLUMN,
    HONE_ZN,
    HONE_NZ,
    HONE_ZZ,
    HONE_NN,
    HONE_PADDED_ROW,
    HONE_PADDED_COLUMN,
    HONE_SCALAR,        /* one value for the whole matrix */
    HONE_ROW_VECTOR,    /* one for each column */
    HONE_COLUMN_VECTOR, /* one for each row */
    HONE_LAYOUT_COUNT
};

/* The layouts that give every element a place of its own come first. The others broadcast. */
#define HONE_DENSE_LAYOUT_COUNT HONE_SCALAR

extern const char *const hone_layout_names[HONE_LAYOUT_COUNT];

struct hone_tensor {
    enum hone_dtype dtype;
    enum hone_layout layout;
};

enum hone_status hone_layout_parse(const char *name, enum hone_layout *layout, struct hone_error *err);

/* Ascend's code for the format (ND or FRACTAL_NZ), or -1 if it has none. */
int hone_layout_ascend_code(enum hone_layout layout);

/* Reads "dtype:layout", or "dtype" alone, which leaves the layout as it was. */
enum hone_status hone_tensor_parse(const char *text, struct hone_tensor *tensor, struct hone_error *err);
struct hone_label hone_tensor_format(struct hone_tensor tensor);

#endif

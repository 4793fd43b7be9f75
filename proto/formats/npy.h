/* proto/formats/npy.h: the header of NumPy's array files, versions 1 to 3. */
#ifndef HONE_PROTO_FORMATS_NPY_H
#define HONE_PROTO_FORMATS_NPY_H

#include "core/dtype.h"

struct hone_npy {
    enum hone_dtype dtype;
    size_t offset; /* of the elements, which run to the end of the file */
};

bool hone_is_npy(const unsigned char *file, size_t size);

/* Accepts only an array that a kernel can use as it lies: plain little-endian numbers in C order, all present. */
enum hone_status hone_npy_parse(const unsigned char *file, size_t size, struct hone_npy *npy, struct hone_error *err);

#endif

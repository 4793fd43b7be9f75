#include "proto/formats/npy.h"

#include "core/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES (sizeof MAGIC - 1)

/* NumPy has no bfloat16, and saves the one that ml_dtypes adds as two opaque bytes. */
static const char *const type_codes[HONE_DTYPE_COUNT] = {
    [HONE_FP16] = "f2",   [HONE_FP32] = "f4",   [HONE_FP64] = "f8",  [HONE_BF16] = "V2", [HONE_INT8] = "i1",
    [HONE_INT16] = "i2",  [HONE_INT32] = "i4",  [HONE_INT64] = "i8", [HONE_U8] = "u1",   [HONE_UINT16] = "u2",
    [HONE_UINT32] = "u4", [HONE_UINT64] = "u8", [HONE_BOOL8] = "b1",
};

bool hone_is_npy(const unsigned char *file, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(file, MAGIC, MAGIC_BYTES) == 0;
}

/* The header is a Python dictionary. Finds where the value of `key` starts. */
static enum hone_status find_value(const char *header, const char *key, const char **value, struct hone_error *err)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    if (!at)
        return hone_fail(err, HONE_INVALID, "its .npy header has no '%s'", key);
    *value = at + 1 + strspn(at + 1, " ");
    return HONE_OK;
}

static enum hone_status read_dtype(const char *header, enum hone_dtype *dtype, struct hone_error *err)
{
    const char *value;
    char descr[32] = "";
    HONE_TRY(find_value(header, "descr", &value, err));
    if (*value != '\'' && *value != '"')
        return hone_fail(err, HONE_INVALID, "it holds records; save each field as an array of its own");
    snprintf(descr, sizeof descr, "%.*s", (int)strcspn(value + 1, "'\""), value + 1);
    int known = hone_name_index(descr + strspn(descr, "<>|="), type_codes, HONE_DTYPE_COUNT);
    if (known < 0)
        return hone_fail(err, HONE_INVALID, "its dtype '%s' is not a float, integer or boolean that kernels use",
                         descr);
    *dtype = (enum hone_dtype)known;
    if (descr[0] == '>' && hone_dtypes[known].size > 1)
        return hone_fail(err, HONE_INVALID, "it is big-endian; save a.astype('<%s') instead", type_codes[known]);
    return HONE_OK;
}

static enum hone_status read_count(const char *header, double *count, struct hone_error *err)
{
    const char *at, *order;
    unsigned long_axes = 0;
    HONE_TRY(find_value(header, "shape", &at, err));
    HONE_TRY(find_value(header, "fortran_order", &order, err));
    *count = 1;
    for (at += strspn(at, "( "); isdigit((unsigned char)*at);) {
        char *end;
        double extent = (double)strtoull(at, &end, 10);
        *count *= extent;
        long_axes += extent > 1;
        at = end + strspn(end, "L, "); /* Python 2 wrote 3L. */
    }
    if (*at != ')')
        return hone_fail(err, HONE_INVALID, "the shape in its .npy header is malformed");
    if (*order == 'T' && long_axes > 1)
        return hone_fail(err, HONE_INVALID,
                         "it is in Fortran order; save np.ascontiguousarray(a) for a row-major kernel, or "
                         "a.ravel(order='F') for a column-major one");
    return HONE_OK;
}

static enum hone_status read_header(const char *header, size_t data_bytes, struct hone_npy *npy, struct hone_error *err)
{
    double count;
    HONE_TRY(read_dtype(header, &npy->dtype, err));
    HONE_TRY(read_count(header, &count, err));
    double needed = count * (double)hone_dtypes[npy->dtype].size;
    if (needed != (double)data_bytes)
        return hone_fail(err, HONE_INVALID, "its header promises %.0f bytes of elements, but %zu follow", needed,
                         data_bytes);
    return HONE_OK;
}

enum hone_status hone_npy_parse(const unsigned char *file, size_t size, struct hone_npy *npy, struct hone_error *err)
{
    if (!hone_is_npy(file, size))
        return hone_fail(err, HONE_INVALID, "not a .npy file; write one with numpy.save(), or rename a raw file");
    unsigned version = size > MAGIC_BYTES ? file[MAGIC_BYTES] : 1;
    if (version < 1 || version > 3)
        return hone_fail(err, HONE_INVALID, "it has .npy version %u, and hone reads 1 to 3", version);
    size_t width = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + width, length = 0;
    for (size_t i = 1; start <= size && i <= width; i++)
        length = length << 8 | file[start - i];
    npy->offset = start + length;
    if (npy->offset > size)
        return hone_fail(err, HONE_INVALID, "it ends inside its .npy header");

    char *header = strndup((const char *)file + start, length);
    enum hone_status status = header ? read_header(header, size - npy->offset, npy, err) : hone_no_memory(err);
    free(header);
    return status;
}

/* core/tiling_key.h: a config as one 64-bit number, bit-compatible with Ascend C's template arguments. */
#ifndef HONE_CORE_TILING_KEY_H
#define HONE_CORE_TILING_KEY_H

#include "core/param.h"

/* Refuses declared widths that total over 64 bits, or that are too narrow for their parameter. */
enum hone_status hone_key_check(const struct hone_param *params, size_t count, struct hone_error *err);

/* The first parameter takes the lowest bits. Fails, with the reason, if a value is not in its declared list or the
 * space is too wide to have keys. */
enum hone_status hone_key_encode(const struct hone_param *params, size_t count, const struct hone_value *values,
                                 uint64_t *key, struct hone_error *err);
enum hone_status hone_key_decode(const struct hone_param *params, size_t count, uint64_t key, struct hone_value *values,
                                 struct hone_error *err);

/* "0x" and 16 hex digits, or null for a config without a key. */
cJSON *hone_key_to_json(const struct hone_param *params, size_t count, const struct hone_value *values);

#endif

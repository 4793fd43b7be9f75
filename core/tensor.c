#include "core/tensor.h"

#include <stdio.h>
#include <string.h>

const char *const hone_layout_names[HONE_LAYOUT_COUNT] = {
    "row",        "column",        "zN", "nZ", "zZ", "nN", "padding_row_major", "padding_column_major", "scalar",
    "row_vector", "column_vector",
};

enum hone_status hone_layout_parse(const char *name, enum hone_layout *layout, struct hone_error *err)
{
    for (int i = 0; i < HONE_LAYOUT_COUNT; i++) {
        if (strcasecmp(name, hone_layout_names[i]) == 0) {
            *layout = (enum hone_layout)i;
            return HONE_OK;
        }
    }
    return hone_fail(err, HONE_INVALID, "unknown layout '%s'; %s", name,
                     hone_suggest(name, hone_layout_names, HONE_LAYOUT_COUNT).text);
}

int hone_layout_ascend_code(enum hone_layout layout)
{
    return layout == HONE_ROW ? 2 : layout == HONE_ZN ? 29 : -1;
}

enum hone_status hone_tensor_parse(const char *text, struct hone_tensor *tensor, struct hone_error *err)
{
    struct hone_label dtype;
    size_t length = strcspn(text, ":");
    snprintf(dtype.text, sizeof dtype.text, "%.*s", (int)length, text);
    HONE_TRY(hone_dtype_parse(dtype.text, &tensor->dtype, err));
    return text[length] ? hone_layout_parse(text + length + 1, &tensor->layout, err) : HONE_OK;
}

struct hone_label hone_tensor_format(struct hone_tensor tensor)
{
    struct hone_label label;
    snprintf(label.text, sizeof label.text, "%s:%s", hone_dtypes[tensor.dtype].name, hone_layout_names[tensor.layout]);
    return label;
}

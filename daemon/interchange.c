#include "daemon/interchange.h"

#include "daemon/methods.h"

#define SELECTION                                                                                                      \
    { "op", cJSON_String, false }, { "operations", cJSON_Array, false }, { "shape", cJSON_Object, false },             \
        { "tensors", cJSON_Object, false }, { "attributes", cJSON_Object, false }, { "device", cJSON_String, false },  \
    {                                                                                                                  \
        "operation", cJSON_String, false                                                                               \
    }

static const struct hone_field export_fields[] = { SELECTION, { "cursor", cJSON_Object, false } };

static const struct hone_field import_fields[] = {
    SELECTION,
    { "params", cJSON_Object, false },
    { "source", cJSON_String, true },
    { "rows", cJSON_Array, false },
    { "blob", cJSON_String, false },
};

const struct hone_method hone_interchange_methods[] = {
    { "export", HONE_RIGHT_QUERY, HONE_FIELDS(export_fields), .run = hone_export_answers },
    { "export_trials", HONE_RIGHT_QUERY, HONE_FIELDS(export_fields), .run = hone_export_trials },
    { "import", HONE_RIGHT_SUBMIT, HONE_FIELDS(import_fields), .run = hone_import_rows },
    { 0 },
};

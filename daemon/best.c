#include "answers/answer.h"
#include "daemon/methods.h"

static cJSON *best(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return hone_answer_look_up(&daemon->catalog, params, err);
}

static const struct hone_field best_fields[] = {
    { "op", cJSON_String, false },      { "operations", cJSON_Array, false },  { "shape", cJSON_Object, false },
    { "tensors", cJSON_Object, false }, { "attributes", cJSON_Object, false }, { "device", cJSON_String, false },
};

const struct hone_method hone_answer_methods[] = { { "best", HONE_FIELDS(best_fields), .run = best }, { NULL } };

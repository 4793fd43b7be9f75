/* proto/formats/variables.h: a problem's NAME=VALUE pairs, as typed on a command line or into a shapes file. */
#ifndef HONE_PROTO_FORMATS_VARIABLES_H
#define HONE_PROTO_FORMATS_VARIABLES_H

#include "core/operation.h"

#define HONE_MAX_VARIABLES 128

/* After the first two come the types of attributes. */
enum hone_variable_type {
    HONE_VARIABLE_SIZE,
    HONE_VARIABLE_TENSOR,
    HONE_VARIABLE_NUMBER,
    HONE_VARIABLE_FLAG,
    HONE_VARIABLE_TEXT,
    HONE_VARIABLE_LIST
};

struct hone_variable {
    char name[96];
    enum hone_variable_type type;
    bool builtin;  /* of a built-in operation */
    bool is_users; /* an attribute of a user's operation, whether or not a built-in operation has it too */
};

/* The names that a request's operations have. Zeroed, it is empty. */
struct hone_variables {
    struct hone_variable items[HONE_MAX_VARIABLES];
    size_t count;
};

/* Does nothing if the name is there already. */
void hone_variables_add(struct hone_variables *variables, const char *name, enum hone_variable_type type);
void hone_variables_add_attribute(struct hone_variables *variables, const cJSON *named_default, bool is_users);
void hone_variables_add_operation(struct hone_variables *variables, const struct hone_operation *op);
void hone_variables_add_expression(struct hone_variables *variables, const char *name); /* Accepts NULL. */

/* The variable with this spelling, else the first that differs only in letter case, else NULL. */
const struct hone_variable *hone_variables_find(const struct hone_variables *variables, const char *name);

/* The attribute that holds a built-in operation's expression, whose names are further tensors; or NULL. */
const struct hone_variable *hone_variables_expression(const struct hone_variables *variables);

/* Whether `name` is such a tensor, by the expression that `problem` has so far. */
bool hone_is_expression_tensor(const cJSON *problem, const struct hone_variables *variables, const char *name);
struct hone_variable hone_tensor_variable(const char *name);

/* Reads a plain decimal number: no hex, infinity or separators. */
bool hone_parse_decimal(const char *text, long double *number);

/* Checks `value` and puts it into the "shape", "tensors" or "attributes" of `problem`. The message names the pair. */
enum hone_status hone_variable_set(cJSON *problem, const struct hone_variable *variable, const char *value,
                                   struct hone_error *err);
const cJSON *hone_variable_get(const cJSON *problem, const struct hone_variable *variable); /* NULL unless set */
bool hone_variable_is_set(const cJSON *problem, const struct hone_variable *variable);

/* The same for "NAME=VALUE", which must not be set yet. A name that `known` lacks is left for the daemon to judge:
 * as a tensor if its value starts with a letter, else as a size. */
enum hone_status hone_variable_assign(cJSON *problem, const struct hone_variables *known, const char *pair,
                                      struct hone_error *err);

/* The same for several, in any order. */
enum hone_status hone_variables_assign(cJSON *problem, const struct hone_variables *known, const char *const *pairs,
                                       size_t count, struct hone_error *err);

#endif

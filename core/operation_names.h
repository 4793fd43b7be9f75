/* core/operation_names.h: the step of hone_operation_parse() that reads whatever gives a name to expressions. */
#ifndef HONE_CORE_OPERATION_NAMES_H
#define HONE_CORE_OPERATION_NAMES_H

#include "core/operation.h"

/* Reads the shape, tensors, parameters, lets and default of op->document, and sets op->scope. */
enum hone_status hone_operation_declare(struct hone_operation *op, struct hone_error *err);

/* Whether a document uses `name` for a size, tensor, attribute, parameter or let. hone's own names give way to those.
 */
bool hone_document_declares(const cJSON *document, const char *name);

#endif

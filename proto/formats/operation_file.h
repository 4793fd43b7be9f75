/* proto/formats/operation_file.h: reading a user's operation file. */
#ifndef HONE_PROTO_FORMATS_OPERATION_FILE_H
#define HONE_PROTO_FORMATS_OPERATION_FILE_H

#include "core/operation.h"

/* Reads the file and its sources. The result's `document` is self-contained, ready to be sent to the daemon; release
 * it with hone_operation_free(). On failure, returns NULL with a message that names the file. */
struct hone_operation *hone_operation_file_read(const char *path, struct hone_error *err);

/* The same for those who only want the space: the kernel is left out, and no other file is read. */
struct hone_operation *hone_operation_file_read_space(const char *path, struct hone_error *err);

#endif

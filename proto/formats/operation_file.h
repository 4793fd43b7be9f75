/* proto/formats/operation_file.h: reading a user's operation file, or a T1 problem in its place. */
#ifndef HONE_PROTO_FORMATS_OPERATION_FILE_H
#define HONE_PROTO_FORMATS_OPERATION_FILE_H

#include "proto/formats/t1.h"

/* What a job needs of a file besides its operation. Zeroed, it is empty. */
struct hone_operation_extras {
    struct hone_data_files data; /* the content of the document's blobs */
    struct hone_t1_job job;
};

/* Reads the file and those that it names, and fills empty `extras`, whose data needs clearing even on failure. The
 * result's `document` is self-contained, ready to be sent to the daemon; release it with hone_operation_free(). On
 * failure, returns NULL with a message that names the file. */
struct hone_operation *hone_operation_file_read_all(const char *path, struct hone_operation_extras *extras,
                                                    struct hone_error *err);

/* The same for those who only want the space: the kernel is left out, and no other file is read. */
struct hone_operation *hone_operation_file_read_space(const char *path, struct hone_error *err);

#endif

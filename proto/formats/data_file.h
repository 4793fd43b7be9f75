/* proto/formats/data_file.h: the files that an operation names besides its source. Its document carries only their
 * hashes, so their content is part of its identity and their paths are not. */
#ifndef HONE_PROTO_FORMATS_DATA_FILE_H
#define HONE_PROTO_FORMATS_DATA_FILE_H

#include "core/operation.h"

struct hone_data_file {
    char *path;
    const unsigned char *data; /* mapped: the whole file, less any .npy header */
    size_t size, header_size;
    struct hone_hash hash;
    bool executable;
    bool typed; /* its header states `dtype` */
    enum hone_dtype dtype;
    const char *field; /* "fill" or "expect" of argument number `arg` in an operation file; else NULL */
    size_t arg;
};

/* Zeroed, it is empty. */
struct hone_data_files {
    struct hone_data_file *items;
    size_t count;
};

/* Adds a raw or .npy file of elements, whose `name` is relative to `directory`. `*file` is valid until the next is
 * added. Here and below, errors name the file. */
enum hone_status hone_data_files_add(struct hone_data_files *files, const char *directory, const char *name,
                                     struct hone_data_file **file, struct hone_error *err);

/* Whether the file holds elements of `dtype`: `count` of them, or any number if that is 0. */
enum hone_status hone_data_file_fits(const struct hone_data_file *file, enum hone_dtype dtype, double count,
                                     struct hone_error *err);

/* Adds the files that an operation's `document` names in `fill`, `expect` and `files`, and puts blobs in their place.
 * The types of its arguments are known only once it has been parsed: check the files against those then. */
enum hone_status hone_data_files_gather(struct hone_data_files *files, cJSON *document, const char *directory,
                                        struct hone_error *err);
enum hone_status hone_data_files_check(const struct hone_data_files *files, const struct hone_operation *op,
                                       struct hone_error *err);

void hone_data_files_clear(struct hone_data_files *files);

#endif

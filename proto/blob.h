/* proto/blob.h: how data files travel to the daemon: named by their hash, in base64 chunks. */
#ifndef HONE_PROTO_BLOB_H
#define HONE_PROTO_BLOB_H

#include "core/text.h"

#define HONE_MAX_BLOB_BYTES (INT64_C(16) << 30)
#define HONE_MAX_CHUNK_BYTES ((size_t)3 << 20)

/* The caller frees the text. NULL when memory runs out. */
char *hone_base64_encode(const unsigned char *data, size_t size);

/* Overwrites `text` with the bytes that it stands for. False unless it is padded base64 without white space. */
bool hone_base64_decode(char *text, size_t *size);

/* As hone_hash_bytes() of the file's content, in little memory. On failure, sets errno. */
bool hone_hash_file(int fd, struct hone_hash *hash);

#endif

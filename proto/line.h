/* proto/line.h: JSON messages, one a line, over a stream socket. */
#ifndef HONE_PROTO_LINE_H
#define HONE_PROTO_LINE_H

#include "core/json.h"

#include <sys/types.h>

/* Bytes received and not yet taken as lines. Zeroed, it is empty. */
struct hone_lines {
    char *data;
    size_t start, scanned, end, capacity;
};

/* Room for `size` more bytes, or NULL. Add the number written to `end`. */
char *hone_lines_room(struct hone_lines *lines, size_t size);

/* The next whole line without its newline, valid until more room is asked for; or NULL. */
const char *hone_lines_next(struct hone_lines *lines, size_t *length);

/* One read(), with its result. */
ssize_t hone_lines_read(struct hone_lines *lines, int fd);

/* Gives back the memory that long lines took, if what is left fits in `size` bytes. */
void hone_lines_shrink(struct hone_lines *lines, size_t size);
void hone_lines_clear(struct hone_lines *lines);

/* `message` as valid UTF-8 that ends in a newline, not a NUL, for the caller to free; or NULL. */
char *hone_line_format(const cJSON *message, size_t *length);

/* These block. Sending never raises SIGPIPE. Receiving returns NULL when the peer has gone or sent no JSON. */
enum hone_status hone_send_all(int fd, const char *text, size_t length, struct hone_error *err);
enum hone_status hone_line_send(int fd, const cJSON *message, struct hone_error *err);
cJSON *hone_line_receive(struct hone_lines *lines, int fd, struct hone_error *err);

/* An error as {"code", "message"}, and back. */
cJSON *hone_error_to_json(const struct hone_error *err);
enum hone_status hone_error_from_json(const cJSON *json, struct hone_error *err);

#endif

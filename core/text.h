/* core/text.h: names, numbers and durations as people write and read them. */
#ifndef HONE_CORE_TEXT_H
#define HONE_CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HONE_NO_BREAK_SPACE "\u00a0" /* which text copied from a page often has */

/* Short text returned by value; valid to the end of the statement when used as hone_format_x(...).text. */
struct hone_label {
    char text[96];
};

/* Adds to the string in `buffer`, cutting off what does not fit. */
__attribute__((format(printf, 3, 4))) void hone_append(char *buffer, size_t size, const char *fmt, ...);

/* Adds `item` to a comma-separated list. */
void hone_append_item(char *buffer, size_t size, const char *item);

/* Takes the next item off a list whose items are parted by commas or spaces, cutting off what does not fit. */
bool hone_next_item(const char **list, char *item, size_t size);

/* The position of `name` among `names`, or -1. */
int hone_name_index(const char *name, const char *const *names, size_t count);

/* For qsort() of pointers to strings. */
int hone_text_order(const void *a, const void *b);

/* How many letters, digits and underscores `text` starts with. */
size_t hone_word_length(const char *text);
bool hone_is_identifier(const char *name);

/* Whether `word` occurs in `text` other than as part of a longer identifier. */
bool hone_mentions(const char *text, const char *word);

/* Where the first line of a compiler's `log` that speaks of an error starts, or else the first that is not empty. */
const char *hone_first_error_line(const char *log);

/* Replaces each byte that is not part of a valid UTF-8 character with '?'. Text that was cut short or came from a
 * compiler may hold such bytes, and strict JSON parsers refuse them. */
void hone_mend_utf8(char *text);

/* The end of a message about an unknown name: "did you mean 'x'?" if one is close, else the known names. */
struct hone_hint {
    char text[400];
};
struct hone_hint hone_suggest(const char *name, const char *const *known, size_t count);

/* Reads "90s", "10m", "1h30m", "250ms" or a number of seconds. False unless the result is positive and finite. */
bool hone_parse_duration(const char *text, double *seconds);

struct hone_label hone_format_ns(double ns);
struct hone_label hone_format_bytes(double bytes);

/* 32 hex digits that name `size` bytes of content. */
struct hone_hash {
    char text[33];
};
struct hone_hash hone_hash_bytes(const void *data, size_t size);
bool hone_is_hash(const char *text);

/* The same from the halves of an XXH3-128 digest, for content that comes in pieces. */
struct hone_hash hone_hash_spell(uint64_t high, uint64_t low);

/* Names the pair of `first` and `text`. */
struct hone_hash hone_hash_chain(struct hone_hash first, const char *text);

#endif

#include "tests/fuzz/mutate.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_PIECE 64

struct hone_label fuzz_pick_word(struct fuzz_mutator *mutator, const char *words)
{
    struct hone_label word;
    const char *at = words + fuzz_below(mutator, strlen(words));
    while (at > words && at[-1] != ' ')
        at--;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(at, " "), at);
    return word;
}

struct hone_label fuzz_pick_number(struct fuzz_mutator *mutator)
{
    static const char *const numbers[] = {
        "0 1 2 3 -1 -0 4 7 8 16 17 63 64 65 255 256 0.5 -0.5 4096 65536 ",
        "2147483647 2147483648 4294967296 1000000000000001 9007199254740991 9007199254740992 9223372036854775807 ",
        "-9223372036854775808 18446744073709551616 0.30000000000000004 1.0000000000000002 ",
        "1e9 1e15 1e19 1e39 1e308 -1e308 1e999 -1e999 1e-7 1e-46 5e-324 ",
    };
    return fuzz_pick_word(mutator, numbers[fuzz_below(mutator, HONE_COUNT(numbers))]);
}

void fuzz_splice(struct fuzz_text *text, size_t at, size_t length, struct fuzz_input piece)
{
    if (text->size - length + piece.size > FUZZ_MAX_BYTES)
        return;
    memmove(text->bytes + at + piece.size, text->bytes + at + length, text->size - at - length);
    memcpy(text->bytes + at, piece.text, piece.size);
    text->size += piece.size - length;
    text->bytes[text->size] = '\0';
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.';
}

/* Moves `*at` back to the start of the word or number that it is in, and gives the length of that. */
static size_t find_word(const struct fuzz_text *text, size_t *at)
{
    size_t end = *at;
    while (*at > 0 && is_in_word(text->bytes[*at - 1]))
        --*at;
    while (end < text->size && is_in_word(text->bytes[end]))
        end++;
    return end - *at;
}

static struct fuzz_input pick_piece(struct fuzz_mutator *mutator, struct fuzz_input from)
{
    size_t at = fuzz_below(mutator, from.size);
    return (struct fuzz_input){ from.text + at, fuzz_below(mutator, MIN(from.size - at, LONGEST_PIECE) + 1) };
}

/* For the ends of buffers, and for limits on depth. */
static void repeat(struct fuzz_mutator *mutator, struct fuzz_text *text, size_t at)
{
    char copy[8];
    size_t length = fuzz_below(mutator, MIN(text->size - at, sizeof copy) + 1);
    memcpy(copy, text->bytes + at, length);
    for (size_t times = fuzz_below(mutator, (size_t)2 << fuzz_below(mutator, 11)); times > 0; times--)
        fuzz_splice(text, at, 0, (struct fuzz_input){ copy, length });
}

void fuzz_mutate_text(struct fuzz_mutator *mutator, struct fuzz_text *text)
{
    enum { INSERT_WORD, INSERT_SPACED_WORD, REPLACE_WORD, PUT_NUMBER, CUT, BORROW, REPEAT, PUT_BYTE, CHANGES };
    size_t at = fuzz_below(mutator, text->size + 1), length = 0, change = fuzz_below(mutator, CHANGES);
    struct hone_label word = fuzz_pick_word(mutator, mutator->dictionary);
    if (change == REPEAT) {
        repeat(mutator, text, at);
        return;
    }
    if (change == PUT_NUMBER)
        word = fuzz_pick_number(mutator);
    if (change == INSERT_SPACED_WORD)
        hone_append(word.text, sizeof word.text, " ");
    if (change <= PUT_NUMBER)
        length = find_word(text, &at) * (change >= REPLACE_WORD);
    struct fuzz_input piece = { word.text, change == PUT_BYTE ? 1 : change == CUT ? 0 : strlen(word.text) };
    if (change == CUT) {
        length = fuzz_below(mutator, (size_t)4 << fuzz_below(mutator, 7));
        length = MIN(length, text->size - at);
    }
    if (change == PUT_BYTE)
        word.text[0] = (char)fuzz_below(mutator, 256);
    fuzz_splice(text, at, length, change == BORROW ? pick_piece(mutator, mutator->donor) : piece);
}

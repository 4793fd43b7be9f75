/* libFuzzer's entry points, for the target that the linker calls `fuzz_chosen`. */
#include "tests/fuzz/mutate.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* Of the processor, since on a busy machine libFuzzer's own clock blames inputs that are quick. */
#define MOST_SECONDS 20

extern const struct fuzz_target fuzz_chosen;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t room, unsigned seed);

static void give_up(int signal)
{
    static const char message[] = "finding: the input takes too long\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    return sigaction(SIGPROF, &(struct sigaction){ .sa_handler = give_up }, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MOST_SECONDS }, NULL);
    fuzz_run(&fuzz_chosen, data, size);
    setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
    return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t room, unsigned seed)
{
    struct fuzz_mutator mutator = { seed, fuzz_chosen.dictionary, { (const char *)donor, donor_size } };
    struct fuzz_text text = { .size = 0 };
    fuzz_splice(&text, 0, 0, (struct fuzz_input){ (const char *)data, size });
    fuzz_mutate(&mutator, &text);
    size = text.size < room ? text.size : room;
    memcpy(out, text.bytes, size);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return seed % 2 ? LLVMFuzzerMutate(data, size, room)
                    : LLVMFuzzerCustomCrossOver(data, size, data, size, data, room, seed);
}

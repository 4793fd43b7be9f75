/* hone.h: tuned kernels from inside a program. Build with `pkg-config --cflags --libs hone`; docs/libhone.md is the
 * manual. Any thread may call anything at any time, except on an object that is being closed.
 *
 * A call that fails returns NULL, false or 0 and fills `fault`, which may be NULL. Closing or releasing NULL is fine.
 */
#ifndef HONE_H
#define HONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum hone_fault_code {
    HONE_FAULT_INVALID = 1, /* the input is wrong */
    HONE_FAULT_UNSUPPORTED, /* it is well formed, but nothing can run it */
    HONE_FAULT_NOT_FOUND,   /* no such job, operation or device, or no store yet */
    HONE_FAULT_NO_MEMORY,
    HONE_FAULT_IO, /* trouble with the daemon or the store */
    HONE_FAULT_DEVICE,
    HONE_FAULT_DENIED,        /* the daemon does not let this user do that */
    HONE_FAULT_TIMEOUT = 100, /* hone_wait() ran out of time */
};

struct hone_fault {
    int code; /* an enum hone_fault_code */
    char message[1024];
};

/* Clients */

struct hone_client;

/* A client of the store and daemon in the directory `home`. With NULL they are found as the `hone` command finds
 * them. Nothing is opened, created or started yet. */
struct hone_client *hone_open(const char *home, struct hone_fault *fault);

/* hone_open(NULL), after which the daemon is started if none runs. Blocks. */
struct hone_client *hone_connect(struct hone_fault *fault);

/* Its queries can then only be released. The daemon and its jobs go on. */
void hone_close(struct hone_client *client);

/* Jobs. These block, and start the daemon if none runs. JSON is as docs/protocol.md describes it. Text that they
 * return is valid until the same thread gets other text from the client, or ends. */

/* Queues a job, given the params of `submit`, and returns its id. */
int64_t hone_submit(struct hone_client *client, const char *request, struct hone_fault *fault);

/* Sends an array's elements, which an operation in a later request may name as {"blob": hash}. */
bool hone_upload(struct hone_client *client, const void *data, size_t size, char hash[33], struct hone_fault *fault);

/* Waits for the job to end, for ever if `seconds` is negative, and returns {"job", "state", "results", "message"}. */
const char *hone_wait(struct hone_client *client, int64_t job, double seconds, struct hone_fault *fault);

/* Returns once the job has stopped. One that had ended keeps its state. */
bool hone_cancel(struct hone_client *client, int64_t job, struct hone_fault *fault);

/* Calls any method with `params`, a JSON object or NULL, and returns its result. Unlike the others, it starts the
 * daemon only for a client that has never reached one. */
const char *hone_call(struct hone_client *client, const char *method, const char *params, struct hone_fault *fault);

/* Answers */

enum hone_answer_match { HONE_ANSWER_EXACT, HONE_ANSWER_BUCKET, HONE_ANSWER_NEAREST, HONE_ANSWER_DEFAULT };

struct hone_setting {
    const char *name;
    const char *text; /* the value, of any type: "8", "0.5", "true", "fast" */
    double number;    /* a boolean is 0 or 1, and text is NaN */
};

enum hone_argument_kind {
    HONE_ARGUMENT_INPUT,
    HONE_ARGUMENT_OUTPUT,
    HONE_ARGUMENT_INPUT_OUTPUT,
    HONE_ARGUMENT_WORKSPACE,
    HONE_ARGUMENT_LOCAL,
    HONE_ARGUMENT_SCALAR,
};

struct hone_argument {
    const char *name; /* An input or output has the subkind's name for it, whichever operation won. */
    const char *dtype;
    enum hone_argument_kind kind;
    size_t bytes;
    size_t storage, offset; /* Buffers of one storage number are views of one allocation, each `offset` bytes in. */
    size_t alignment;       /* that an input's or output's address must have */
    const void *value;      /* a scalar's; or a pattern that must fill a buffer before each run; or NULL */
    size_t value_bytes;
};

struct hone_kernel_launch {
    const char *kernel;
    unsigned dimensions;
    size_t global[3], local[3]; /* `local` is zero where the driver chooses */
    size_t argument_count;
    const size_t *arguments; /* positions among the answer's */
};

/* Immutable, with all that it points to. Later versions may add members at the end. */
struct hone_answer {
    enum hone_answer_match match;
    bool stale;
    bool has_tiling_key;
    uint64_t tiling_key;
    double distance; /* from the shape that it was tuned for */
    double time_ns;  /* 0 unless this very problem was measured */
    const char *device, *operation;
    const char *json; /* as `hone best --json` prints it */
    const char *config_json;
    size_t setting_count;
    const struct hone_setting *settings;

    /* The launch plan. `source` is NULL, and the lists are empty, unless the operation is an OpenCL kernel. */
    const char *source, *build_options;
    const char *specialisation_key; /* equal where one built program serves */
    size_t argument_count, launch_count;
    const struct hone_argument *arguments;
    const struct hone_kernel_launch *launches; /* to run in order */
};

/* A problem without its sizes. */
struct hone_query;

/* `sizes` names the sizes that lookups will give, in order: "m n k". `more` is NULL or a JSON object with other params
 * of `best`, such as "tensors", "attributes" and "device". Lookups check the names. */
struct hone_query *hone_prepare(struct hone_client *client, const char *op, const char *sizes, const char *more,
                                struct hone_fault *fault);
void hone_query_release(struct hone_query *query);

/* The current answer. Reads the store, or asks a running daemon if it may not; never starts one. A repeated lookup
 * takes no lock and makes no allocation or system call. The answer is valid until it is released, by any thread,
 * even after the client has been closed. */
const struct hone_answer *hone_look_up(const struct hone_query *query, const int64_t *sizes, struct hone_fault *fault);
void hone_answer_release(const struct hone_answer *answer);

/* The config's parameter of that name, or NULL. */
const struct hone_setting *hone_answer_setting(const struct hone_answer *answer, const char *name);

/* Running on OpenCL. These are cl_command_queue, cl_mem and cl_event, spelt so that OpenCL's headers are optional. */

struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;

struct hone_buffer {
    const char *name; /* of one of the operation's inputs and outputs, in any letter case */
    struct _cl_mem *memory;
};

/* Retains the queue, and keeps the kernels and the workspace that runs on it need. */
struct hone_launcher;
struct hone_launcher *hone_launcher_open(struct _cl_command_queue *queue, struct hone_fault *fault);
void hone_launcher_close(struct hone_launcher *launcher); /* Runs that are still queued go on. */

/* Looks up the answer for these buffers on the queue's device, builds it if that is new, and enqueues it after all
 * that is in the queue and before all that follows, on an out-of-order queue too. Does not wait. Unless `done` is
 * NULL, it gets the run's last event, for the caller to release. */
bool hone_enqueue(struct hone_launcher *launcher, const struct hone_query *query, const int64_t *sizes,
                  const struct hone_buffer *buffers, size_t buffer_count, struct _cl_event **done,
                  struct hone_fault *fault);

#ifdef __cplusplus
}
#endif

#endif

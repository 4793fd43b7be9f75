/* proto/worker.h: what the daemon and a worker say to each other.
 *
 * Messages are JSON objects, one a line, on a socket that the worker inherits. Each request gets exactly one reply,
 * which {"phase": …} notices may precede. A reply is {"result": …}, or {"error": {"code", "message"}} when the
 * problem or the device is at fault. A config's own failure is a result: an outcome, as in core/trial.h.
 *
 *   {"do": "devices", "backend": the only one to ask, if any}
 *       -> {"devices": [device…], "absent": {backend: why it has none, and the remedy}}
 *   {"do": "open", "device": ID}                                                              once per worker
 *       -> device
 *   {"do": "load", "operations": [document…], "problem": {…}}                                 once per problem
 *       -> {}
 *       The first operation is the lead, whose arguments and reference all the others share. It is also the problem's
 *       signature, unless the request has another document as its "signature". With "apart": true, no host reference
 *       applies, whatever its name and attributes.
 *   {"do": "reference", "config": {…}}
 *       -> outcome
 *       Writes the problem's inputs and expected outputs to the shared file, where every worker that has loaded the
 *       same problem finds them. The config is the lead's, for a reference that runs on the device. A failed outcome
 *       means that another config might do; a fault that no config can mend is an error.
 *   {"do": "build", "candidates": [{"operation", "config"}…]}
 *       -> {}
 *       Builds configs together, ahead of their checks, where that is safe. It reports nothing: a config that does not
 *       build fails its check. With "alone": true, "check" and "time" use only builds of a config by itself.
 *   {"do": "check", "operation": INDEX, "config": {…}}
 *       -> outcome
 *       Builds the config and verifies it, in at most two runs, whose times are the samples.
 *   {"do": "time", "candidates": [{"operation", "config"}…], "min_rounds", "max_rounds", "seconds", "cutoff_ns"}
 *       -> [outcome…]
 *       Warms up, then takes one sample of each candidate per round, in rotating order. It stops after max_rounds, or
 *       after min_rounds once `seconds` have passed, or as soon as every candidate's fastest sample exceeds cutoff_ns
 *       (if given; after one sample at twice the cutoff, else after two).
 *       With "canary": SIZE, a fixed kernel of about SIZE times 10 microseconds takes its turn in each round, and its
 *       outcome comes last. That has no samples where the back end has no canary.
 *
 * A reply may carry "spent": true, after which the worker is not to be trusted and is replaced. "time" stops as soon as
 * that happens, so the candidates that did not fail may then have too few samples.
 */
#ifndef HONE_PROTO_WORKER_H
#define HONE_PROTO_WORKER_H

enum {
    HONE_WORKER_SOCKET_FD = 3,
    HONE_WORKER_SHARED_FD = 4, /* a memory file, empty until a "reference" request sizes and fills it */
};

/* A notice starts the deadline of the phase it names. To keep the daemon asleep during short timings, a worker that
 * stays in HONE_PHASE_LAUNCH renews the notice only when the last is HONE_NOTICE_SECONDS old. */
enum hone_phase {
    HONE_PHASE_HOST,   /* the worker's own work: filling, copying, comparing */
    HONE_PHASE_BUILD,  /* compiling, including code generation that a driver defers to the first launch */
    HONE_PHASE_LAUNCH, /* one run of a config's launches */
    HONE_PHASE_COUNT
};

#define HONE_NOTICE_SECONDS 0.1

#define HONE_CANARY_UNIT_NS 10e3
#define HONE_MAX_CANARY_SIZE 4096

static const char *const hone_phase_names[HONE_PHASE_COUNT] = { "host", "build", "launch" };

#endif

/* proto/rpc.h: constants of the daemon's JSON-RPC 2.0 protocol, which docs/protocol.md describes. */
#ifndef HONE_PROTO_RPC_H
#define HONE_PROTO_RPC_H

#define HONE_VERSION "0.1.0"
#define HONE_PROTOCOL_VERSION 1

#define HONE_MAX_REQUEST_BYTES (64 << 20)
#define HONE_REQUEST_TOO_LONG "the request is longer than the limit of 64 MiB"
#define HONE_MAX_PROBLEMS 100000
#define HONE_MAX_CONNECTIONS 16384
#define HONE_MAX_HOARDED_BYTES (256 << 20) /* unfinished requests and unread replies of all connections */

/* JSON-RPC's own error codes. Ours are the values of enum hone_status. */
enum {
    HONE_RPC_PARSE_ERROR = -32700,
    HONE_RPC_INVALID_REQUEST = -32600,
    HONE_RPC_UNKNOWN_METHOD = -32601,
    HONE_RPC_INVALID_PARAMS = -32602,
};

/* How honed exits when another daemon holds the store's lock. */
#define HONE_EXIT_ALREADY_RUNNING 4

#endif

#include "sidecar/trace_stream.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>

struct stream {
    struct evhttp_request *request;
    struct trace *trace;
    size_t *unsent;
};

static void free_stream(struct stream *stream)
{
    *stream->unsent -= trace_bytes(stream->trace);
    trace_close(stream->trace);
    free(stream);
}

static void on_closed(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct stream *stream = context;
    /* When the client has left, the request is ours to end. When the server closes, it is not. */
    if (!evhttp_request_get_connection(stream->request))
        evhttp_send_reply_end(stream->request);
    free_stream(stream);
}

/* Without memory the reply ends early, and is then no valid JSON that could pass for the whole. */
static void send_piece(struct evhttp_connection *connection, void *context)
{
    struct stream *stream = context;
    struct evhttp_request *request = stream->request;
    struct evbuffer *buffer = evhttp_request_get_output_buffer(request);
    struct text piece = { 0 };
    bool more = trace_write_piece(stream->trace, &piece);
    more &= !piece.failed && evbuffer_add(buffer, piece.data, piece.length) == 0;
    text_clear(&piece);
    evhttp_send_reply_chunk_with_cb(request, buffer, more ? send_piece : NULL, stream);
    if (more)
        return;
    evhttp_connection_set_closecb(connection, NULL, NULL);
    free_stream(stream);
    evhttp_send_reply_end(request);
}

void trace_stream_start(struct evhttp_request *request, struct trace *trace, size_t *unsent)
{
    struct stream *stream = malloc(sizeof(*stream));
    if (!stream) {
        trace_close(trace);
        evhttp_send_reply(request, HTTP_INTERNAL, NULL, NULL);
        return;
    }
    *stream = (struct stream){ request, trace, unsent };
    *unsent += trace_bytes(trace);
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    evhttp_connection_set_closecb(connection, on_closed, stream);
    evhttp_send_reply_start(request, HTTP_OK, NULL);
    send_piece(connection, stream);
}
